"""Which patches of fixed echo are land.

Places are in squares of the land map, from the radar, as east + 1j * north.
"""

from math import radians

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import Flags, lean_kernel
from seaspike.tracking.fading import on_trails
from seaspike.tracking.linking import link
from seaspike.tracking.rasters import flags_of
from seaspike.tracking.rows import Rows
from seaspike.tracking.squares import SIZE, Grid, Places, look_up

SHIP_M = 500.0  # the longest ship's echo
SMEAR_BEAMS = 3.0  # the width of a strong point's echo
TOUCHING_M, CLOSE_M, FIELD_M = 30.0, 80.0, 200.0  # gaps between fixed echoes
FIELD_ECHOES = 8  # small patches that make a field of land
INLAND_ECHOES, INLAND_M = 3, 1000.0  # or so many, within this far behind a coast
FAINT_BEAMS = 2.5  # the widest echo of land that is fading into the noise

PATCH = np.dtype(
    [
        ("run", "i8"),  # its first
        ("start", "c16"),  # of that run
        *[(name, "f8") for name in ("near", "far", "left", "right")],  # ranges, and radians from it
    ]
)


def choose_land(runs: Rows, solid: Grid, radar: complex, square_m: float, beam_deg: float) -> Flags:
    """Which runs along the map's rows are land: large patches, and fields and trails of small.

    ``solid`` is the squares whose echo is steadier than any sea's.
    """
    origin, beam = radar - (0.5 + 0.5j), radians(beam_deg)
    patches = np.zeros(_link(runs, TOUCHING_M / square_m), PATCH)
    _measure(runs, patches, origin)
    patch_of_run = runs["group"].copy()
    width = patches["right"] - patches["left"]
    across = (width - SMEAR_BEAMS * beam) * np.abs(patches["start"])
    is_land = np.maximum(patches["far"] - patches["near"], across) * square_m > SHIP_M
    angle = np.angle(patches["start"]) + patches["left"] + width / 2
    centres = (patches["near"] + patches["far"]) / 2 * np.exp(1j * angle)
    runs["coast"] = large_runs = is_land[patch_of_run]

    # Fields of small patches, anywhere and then behind a coast.
    small, small_runs = (~is_land).nonzero()[0], runs.compress(~large_runs)
    first_runs = (~large_runs).cumsum()[patches["run"][small]] - 1
    field, close = (_group_sizes(small_runs, first_runs, m / square_m) for m in (FIELD_M, CLOSE_M))
    is_land[small] = (field >= FIELD_ECHOES) & (close > 1)
    if len(few := small[(field >= INLAND_ECHOES) & ~is_land[small]]):
        coast = flags_of(runs, large_runs, solid.shape, 0) & solid
        is_land[few] = _lies_behind(coast, centres[few], radar, square_m)

    # Trails that lead on from any of that land.
    rest, land = (~is_land).nonzero()[0], runs.compress(is_land[patch_of_run])
    is_land[rest] = on_trails(land, origin, centres[rest], width[rest] < FAINT_BEAMS * beam, beam)
    return np.asarray(is_land[patch_of_run])


def _lies_behind(coast: Grid, places: Places, radar: complex, square_m: float) -> Flags:
    nearer = np.arange(2, np.clip(INLAND_M / square_m, 3, SIZE))
    rays = places[:, None] * np.maximum(1 - nearer / (np.abs(places[:, None]) + 1e-9), 0)
    return np.asarray(look_up(coast, radar + rays).any(axis=1))


def _link(runs: Rows, gap: float) -> int:
    squares = int(gap + 0.2)
    return link(runs, SIZE, squares, squares + 1.0)


def _group_sizes(runs: Rows, first_runs: NDArray[np.intp], gap: float) -> NDArray[np.intp]:
    """For the patch that each of these runs begins, how many link to it, itself included."""
    _link(runs, gap)
    group = runs["group"][first_runs]
    return np.asarray(np.bincount(group)[group])


@lean_kernel
def _measure(runs: Rows, patches: Rows, origin: complex) -> None:
    for i in range(len(runs)):
        run, patch = runs[i], patches[runs[i]["group"]]
        for column in run["first"], run["last"]:
            place = complex(column, run["line"]) - origin
            if not patch["far"]:
                patch["run"], patch["start"], patch["near"] = i, place, abs(place)
            turned = place * patch["start"].conjugate()
            range_, turn = abs(place), np.arctan2(turned.imag, turned.real)
            patch["near"], patch["far"] = min(patch["near"], range_), max(patch["far"], range_)
            patch["left"], patch["right"] = min(patch["left"], turn), max(patch["right"], turn)
