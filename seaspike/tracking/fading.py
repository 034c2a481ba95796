"""Following a coast beyond its last firm echo, along the trail of faint ones that it leaves.

Land fades with range, so that trail leads away from the radar: the nearest land to each echo of it
lies in front of the echo. The nearest land to a vessel off a shore lies beside it or behind it.
Places are in squares of the land map, from the radar, as east + 1j * north.
"""

import numpy as np

from seaspike.kernels.compiling import Flags, inner_kernel, lean_kernel
from seaspike.kernels.search import count_under
from seaspike.tracking.rows import Row, Rows

LONGEST_STEP = 1 / 6  # from one echo of a trail to the next, as a share of their range
MOST_SLANT = 0.6  # of a step: across the line of sight, over along it
TRAIL_BEAMS = 0.5  # the width of a trail
LEAST_ECHOES = 2  # in a trail, so that a lone buoy behind land is still a buoy
MOST_ECHOES = 2000  # more are a rough sea, with trails everywhere; and the cost is their square

FIXED_ECHO = np.dtype(
    [
        ("place", "c16"),
        ("faint", "?"),  # a strong echo may be a ship, so it leads a trail on but is never land
        ("step", "c16"),  # to it from the nearest land, or the nearest echo of a trail
        ("trail", "i8"),  # the row of that trail's first echo; its own if the nearest is land
        ("trail_size", "i8"),  # the faint echoes of the trail that it begins
        ("joined", "?"),
    ],
    align=True,
)


def on_trails(land: Rows, origin: complex, places: Rows, faint: Flags, beam: float) -> Flags:
    """Which fixed echoes, at these places, are a fading coast.

    ``land`` is runs along the map's rows, with ``coast`` set unless they are small patches.
    ``origin`` is the radar's place on the map, and ``beam`` its width in radians.
    """
    if len(places) > MOST_ECHOES:
        return np.zeros(len(places), bool)
    echoes = np.zeros(len(places), FIXED_ECHO)
    echoes["place"], echoes["faint"] = places, faint
    _grow_trails(echoes, land, origin, beam)
    is_long_enough = echoes["trail_size"][echoes["trail"]] >= LEAST_ECHOES
    return np.asarray(echoes["joined"] & faint & is_long_enough)


@lean_kernel
def _grow_trails(echoes: Rows, land: Rows, origin: complex, beam: float) -> None:
    """Shortest steps first, so that a trail has passed a vessel before it can step to it."""
    for e in range(len(echoes)):
        echoes[e]["trail"] = e
        _step_from_land(echoes[e], land, origin)
    while True:
        best, shortest = -1, np.inf
        for e in range(len(echoes)):
            echo, length = echoes[e], _squared(echoes[e]["step"])
            width = TRAIL_BEAMS * beam * (echo["trail"] != e)
            if not echo["joined"] and length < shortest and _leads_away(echo, width):
                best, shortest = e, length
        if best < 0:
            return
        last = echoes[best]
        last["joined"] = True
        echoes[last["trail"]]["trail_size"] += last["faint"]
        for e in range(len(echoes)):
            echo, step = echoes[e], echoes[e]["place"] - last["place"]
            if not echo["joined"] and _squared(step) < _squared(echo["step"]):
                echo["step"], echo["trail"] = step, last["trail"]


@inner_kernel
def _step_from_land(echo: Row, land: Rows, origin: complex) -> None:
    """Land that has already broken into small patches counts as a trail's first echo."""
    at, reach = echo["place"] + origin, LONGEST_STEP * abs(echo["place"])
    echo["step"] = echo["place"]  # too long, until land is found within reach
    lines = land["line"]
    for i in range(count_under(lines, at.imag - reach), count_under(lines, at.imag + reach)):
        run = land[i]
        step = at - complex(min(max(at.real, run["first"]), run["last"]), run["line"])
        if _squared(step) < _squared(echo["step"]):
            echo["step"], echo["trail_size"] = step, not run["coast"]


@inner_kernel
def _leads_away(echo: Row, width: float) -> bool:
    step = echo["step"] / echo["place"]  # along the line of sight + 1j * across it, over the range
    is_short = _squared(step) < LONGEST_STEP**2
    return bool(is_short and abs(step.imag) < width + MOST_SLANT * step.real)


@inner_kernel
def _squared(step: complex) -> float:
    return step.real * step.real + step.imag * step.imag
