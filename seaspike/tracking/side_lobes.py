"""Echoes that are only a stronger one, seen through the antenna's side lobes."""

from math import degrees, log10

from seaspike.kernels.compiling import inner_kernel
from seaspike.tracking.echoes import MAIN_LOBE_DB
from seaspike.tracking.geometry import Geometry, turn_deg
from seaspike.tracking.rows import Row, Rows

SIDE_LOBE_FLOOR_DB = -50.0  # there and back
SIDE_LOBE_SHARE, SIDE_LOBE_SPANS = 0.65, 4.0  # without levels: of its source's thickness and width
STRONG_BEAMS = 2.0  # the width of an echo that is strong enough to have side lobes
SOURCES = 256  # strong echoes remembered for their side lobes
MEMORY_DEG = 450.0


@inner_kernel
def mark(echoes: Rows, swept_deg: float, sources: Rows, stored: int, geometry: Geometry) -> int:
    """Mark the side lobes among the closed echoes.

    ``sources`` is a ring of the last scan's strong echoes, since a side lobe can come before its
    main lobe. Returns how many have been stored in it so far.
    """
    for e in range(len(echoes)):
        if _is_strong(echoes[e], geometry):
            sources[stored % SOURCES] = echoes[e]
            stored += 1
    for e in range(len(echoes)):
        echo = echoes[e]
        if echo["open"] or echo["large"] or echo["narrow"]:
            continue
        for s in range(min(stored, SOURCES)):
            if swept_deg - sources[s]["last_line"] < MEMORY_DEG:
                echo["side_lobe"] |= _is_side_lobe(echo, sources[s], geometry)
        echo["is_plot"] &= not echo["side_lobe"]
    return stored


@inner_kernel
def _is_strong(echo: Row, geometry: Geometry) -> bool:
    if geometry.db_per_level:
        return bool(echo["margin"] > MAIN_LOBE_DB and not echo["land"])
    return bool(echo["span_deg"] > STRONG_BEAMS * geometry.beam_deg and not echo["land"])


@inner_kernel
def _is_side_lobe(echo: Row, source: Row, geometry: Geometry) -> bool:
    """Whether it lies at the source's range, and under a uniform aperture's pattern around it.

    Thresholded video has no levels, so there it must be far the smaller of the two.
    """
    if not source["first_cell"] - 1 <= echo["cell"] <= source["last_cell"] + 1:
        return False
    apart_deg = abs(turn_deg(source["bearing"], echo["bearing"]))
    if apart_deg < max(geometry.beam_deg, source["span_deg"] / 2):
        return False
    if not geometry.db_per_level:
        thinner = echo["thickness"] < SIDE_LOBE_SHARE * source["thickness"]
        thinner &= 2 * echo["weight"] < source["weight"]
        return bool(thinner and apart_deg < SIDE_LOBE_SPANS * source["span_deg"])
    beams = (apart_deg - degrees(source["width_m"] / 2 / source["range_m"])) / geometry.beam_deg
    pattern_db = max(-14 - 40 * log10(max(beams, 1.5)), SIDE_LOBE_FLOOR_DB)
    return bool((echo["peak"] - source["peak"]) * geometry.db_per_level < pattern_db)
