"""Echoes: groups of runs, measured. Those that could be a vessel become plots."""

from math import degrees, hypot, radians, sqrt

import numpy as np

from seaspike.kernels.compiling import inner_kernel, kernel
from seaspike.tracking.geometry import Geometry, turn_deg
from seaspike.tracking.linking import link, link_by_own_gaps
from seaspike.tracking.rows import Row, Rows

GAP_M, GAP_CELLS = 15.0, 3  # any two runs link over the lesser of these
FRAGMENT_GAP = 0.35  # of a ship's size, over which its fragments join
MOST_FRAGMENT_GAP_M, MOST_GAP_CELLS = 50.0, 32
LONGEST_M, WIDEST_M, WIDEST_DEG = 600.0, 1000.0, 110.0  # that a ship's echo can be
LAND_SHARE = 0.3  # of an echo's runs, from which it is land
NARROWEST = 0.4  # beams
STREAK_CELLS, STREAK_BEAMS = 8, 0.75  # nothing so long is so faint as to be so narrow
MAIN_LOBE_DB = 20.0  # a width is measured this far down, above any side lobe
MAIN_LOBE_SHARE = 0.55  # or, in video without levels, at this share of its thickness
LONGEST_OPEN_DEG = 150.0  # a ring of side lobes is cut after this

ECHO = np.dtype(  # the first fields are in the order that whole_plots.py reads them
    [
        *[(name, "f8") for name in ("frame", "cell")],
        *[
            (name, "i8")
            for name in ("first_frame", "last_frame", "first_cell", "last_cell", "hits")
        ],
        *[(name, "f8") for name in ("peak", "range_m", "time", "bearing", "doppler_hz")],
        *[(name, "f8") for name in ("length_m", "width_m", "range_error_m", "bearing_error")],
        ("size_m", "f8"),  # along the beam, less the pulse's own length
        ("slant", "f8"),  # the correlation of its range and bearing
        ("weight", "f8"),
        ("margin", "f8"),
        ("thickness", "f8"),  # the weight of its heaviest line
        ("first_line", "f8"),
        ("last_line", "f8"),
        ("span_deg", "f8"),  # of its main lobe
        ("large", "?"),  # for a ship
        ("land", "?"),  # or large
        ("narrow", "?"),
        ("side_lobe", "?"),
        ("open", "?"),  # more of it may be to come
        ("is_plot", "?"),  # it is none of those
    ],
    align=True,
)

LOBE = np.dtype(  # sums over an echo's main lobe, measured from its peak
    [
        *[(name, "f8") for name in ("line", "line_weight", "lines", "runs", "land_runs")],
        *[(name, "f8") for name in ("left", "right", "first", "last", "weight", "frame", "time")],
        *[(name, "f8") for name in ("turn", "along", "turn_turn", "turn_along", "along_along")],
    ]
)


@kernel
def find_echoes(runs: Rows, geometry: Geometry) -> Rows:
    """Link runs that touch, and then a large echo to the fragments around it.

    Each run's ``group`` is left as the row of its echo.
    """
    gap = min(int(GAP_M / geometry.range_step_m), GAP_CELLS)
    count, is_widened = link(runs, geometry.cells, gap, geometry.reach), False
    while True:
        echoes = np.zeros(count, ECHO)
        _measure(runs, echoes, np.zeros(count, LOBE), geometry)
        if is_widened or count < 2 or not _widen(runs, echoes, geometry):
            return echoes
        count, is_widened = link_by_own_gaps(runs, np.empty(geometry.cells, np.int32)), True


@inner_kernel
def _measure(runs: Rows, echoes: Rows, lobes: Rows, geometry: Geometry) -> None:
    for i in range(len(runs)):
        _extend(echoes[runs[i]["group"]], lobes[runs[i]["group"]], runs[i])
    for i in range(len(runs) - 1, -1, -1):
        run, echo, lobe = runs[i], echoes[runs[i]["group"]], lobes[runs[i]["group"]]
        if run["line"] != lobe["line"]:  # the line's last run holds the weight of them all
            lobe["line"], lobe["line_weight"] = run["line"], run["line_weight"]
        if geometry.db_per_level:
            in_main_lobe = run["margin"] >= echo["margin"] - MAIN_LOBE_DB
        else:
            in_main_lobe = lobe["line_weight"] >= MAIN_LOBE_SHARE * echo["thickness"]
        if in_main_lobe:
            _sum_main_lobe(echo, lobe, run)
    for e in range(len(echoes)):
        _finish(echoes[e], lobes[e], geometry)


@inner_kernel
def _extend(echo: Row, lobe: Row, run: Row) -> None:
    """Take in an echo's next run."""
    if not echo["hits"]:
        echo["first_cell"], echo["first_frame"] = run["first"], run["frame"]
        echo["first_line"] = run["line"]
    if not echo["hits"] or run["peak"] > echo["peak"]:
        echo["peak"], echo["doppler_hz"] = run["peak"], run["doppler_hz"]
        echo["bearing"], echo["cell"] = run["bearing"], run["centre"]
        echo["frame"], echo["time"] = run["frame"], run["time"]
    run["line_weight"] = run["weight"] + lobe["line_weight"] * (run["line"] == lobe["line"])
    lobe["lines"] += not lobe["runs"] or run["line"] != lobe["line"]
    lobe["line"], lobe["line_weight"] = run["line"], run["line_weight"]
    lobe["runs"] += 1
    lobe["land_runs"] += run["land"]
    echo["first_cell"] = min(echo["first_cell"], run["first"])
    echo["last_cell"] = max(echo["last_cell"], run["last"])
    echo["last_frame"], echo["last_line"] = run["frame"], run["line"]
    echo["hits"] += run["last"] - run["first"] + 1
    echo["weight"] += run["weight"]
    echo["margin"] = max(echo["margin"], run["margin"])
    echo["thickness"] = max(echo["thickness"], run["line_weight"])
    echo["large"] |= run["coast"]


@inner_kernel
def _sum_main_lobe(echo: Row, lobe: Row, run: Row) -> None:
    weight, cells = run["weight"], run["last"] - run["first"] + 1
    turn, along = turn_deg(echo["bearing"], run["bearing"]), run["centre"] - echo["cell"]
    if not lobe["weight"]:
        lobe["left"], lobe["right"], lobe["first"] = turn, turn, run["first"]
    lobe["left"], lobe["right"] = min(lobe["left"], turn), max(lobe["right"], turn)
    lobe["first"], lobe["last"] = min(lobe["first"], run["first"]), max(lobe["last"], run["last"])
    lobe["weight"] += weight
    lobe["frame"] += weight * (run["frame"] - echo["frame"])
    lobe["time"] += weight * (run["time"] - echo["time"])
    lobe["turn"] += weight * turn
    lobe["along"] += weight * along
    lobe["turn_turn"] += weight * turn * turn
    lobe["turn_along"] += weight * turn * along
    lobe["along_along"] += weight * (along * along + cells * cells / 12)


@inner_kernel
def _finish(echo: Row, lobe: Row, geometry: Geometry) -> None:
    """Move from the peak to the main lobe's centroid, and say what kind of echo it is."""
    weight = lobe["weight"]
    turn, along = lobe["turn"] / weight, lobe["along"] / weight
    echo["bearing"] = (echo["bearing"] + turn) % 360 % 360
    echo["cell"] += along
    echo["frame"] += lobe["frame"] / weight
    echo["time"] += lobe["time"] / weight
    spreads = (lobe["turn_turn"] / weight - turn**2) * (lobe["along_along"] / weight - along**2)
    echo["slant"] = (lobe["turn_along"] / weight - turn * along) / sqrt(max(spreads, 1e-9))
    echo["span_deg"] = lobe["right"] - lobe["left"] + geometry.step_deg
    cells = lobe["last"] - lobe["first"]
    if geometry.db_per_level:  # a weak bow lies in the beam's main lobe all the same
        cells = echo["last_cell"] - echo["first_cell"]
    echo["length_m"] = geometry.range_step_m * (cells + 1)
    _size(echo, geometry)
    echo["large"] |= echo["length_m"] > LONGEST_M or echo["width_m"] > WIDEST_M
    echo["large"] |= echo["span_deg"] > WIDEST_DEG
    echo["land"] = echo["large"] or lobe["land_runs"] > LAND_SHARE * lobe["runs"]
    swept_deg = lobe["lines"] * geometry.step_deg
    is_streak = geometry.db_per_level > 0 and cells >= STREAK_CELLS
    echo["narrow"] = swept_deg < (STREAK_BEAMS if is_streak else NARROWEST) * geometry.beam_deg
    echo["is_plot"] = not (echo["land"] or echo["narrow"])


@inner_kernel
def _size(echo: Row, geometry: Geometry) -> None:
    """A point's echo is sqrt(dB / 6) beams wide, that many dB down; likewise in pulses."""
    step_m, beam_deg = geometry.range_step_m, geometry.beam_deg
    echo["range_m"] = geometry.range_start_m + step_m * echo["cell"]
    smear = sqrt(min(echo["margin"], MAIN_LOBE_DB) / 6) if geometry.db_per_level else 2.0
    echo["size_m"] = max(echo["length_m"] - smear * step_m, step_m)
    across_deg = echo["span_deg"] - smear * beam_deg - geometry.step_deg / 2
    echo["width_m"] = radians(max(across_deg, 0.0)) * abs(echo["range_m"])
    echo["range_error_m"] = hypot(0.4 * step_m, 0.12 * min(echo["length_m"], 10 * step_m))
    sharpness = 1 + min(echo["margin"], MAIN_LOBE_DB) / 20 * (geometry.db_per_level > 0)
    bearing_error = hypot(0.15 * beam_deg, 0.3 * geometry.step_deg) / sharpness
    echo["bearing_error"] = hypot(bearing_error, geometry.compass_error_deg)


@inner_kernel
def _widen(runs: Rows, echoes: Rows, geometry: Geometry) -> bool:
    """Let a ship's runs link over a share of its size. Returns whether any now reach further."""
    widened = False
    for i in range(len(runs)):
        run, echo = runs[i], echoes[runs[i]["group"]]
        gap_m = _fragment_gap_m(echo)
        gap = min(int(gap_m / geometry.range_step_m), MOST_GAP_CELLS)
        if gap > run["gap"]:
            widened = True
            run["gap"] = gap
            if geometry.beam_deg:
                run["reach"] = max(run["reach"], _fragment_reach_deg(echo))
    return widened


@inner_kernel
def _fragment_gap_m(echo: Row) -> float:
    size_m = 0.0 if echo["land"] or echo["narrow"] else max(echo["size_m"], echo["width_m"])
    return min(FRAGMENT_GAP * size_m, MOST_FRAGMENT_GAP_M)


@inner_kernel
def _fragment_reach_deg(echo: Row) -> float:
    return min(degrees(_fragment_gap_m(echo) / (abs(echo["range_m"]) + 1)), 10.0)


@inner_kernel
def closing_deg(geometry: Geometry) -> float:
    """How far the beam goes past a small echo before it is closed."""
    return max(geometry.reach, min(3 * geometry.beam_deg, 6.0))


@inner_kernel
def mark_open(echoes: Rows, swept_deg: float, geometry: Geometry) -> None:
    """An echo waits for its own fragments, and for the main lobe if it is a first side lobe."""
    wait_deg = closing_deg(geometry)
    for e in range(len(echoes)):
        echo = echoes[e]
        echo["open"] = swept_deg - echo["last_line"] <= max(wait_deg, _fragment_reach_deg(echo))
        echo["open"] &= echo["large"] or swept_deg - echo["first_line"] < LONGEST_OPEN_DEG
        echo["is_plot"] &= not echo["open"]
