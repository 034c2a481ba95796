"""Long ships: stretches of range that stand far above a steady sea on both sides."""

from functools import lru_cache
from math import ceil

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.grid import grid_for
from seaspike.clutter.robust import DB
from seaspike.kernels.compiling import Floats, inner_kernel, kernel

LONGEST_CELLS, LONGEST_M = 200, 400.0  # a ship may be as long as the longer of these
HEIGHT = 12 * DB

Lengths = tuple[int, int]  # in tiles: the longest that a ship is likely to be, and that it may be


def longest_cells(step_m: float | None) -> int:
    return max(LONGEST_CELLS, ceil(min(LONGEST_M / (step_m or np.inf), 1e9)))


@lru_cache(maxsize=64)
def longest_tiles(step_m: float | None, frame_cells: int) -> Lengths:
    """The tiles that a ship can touch, leaving a quarter of the frame for sea."""
    tiles, cells = len(grid_for(frame_cells).tile_cells), longest_cells(step_m)
    likely = min(cells, LONGEST_M / (step_m or 1e-9))
    likely, most = (ceil(n * tiles / frame_cells) + 1 for n in (likely, cells))
    return min(max(likely, 5), tiles * 3 // 4), min(most, tiles * 3 // 4)


@inner_kernel
def stands_as_a_ship(run: Floats, sea: float, longest: Lengths) -> bool:
    """Whether a run of log2 amplitudes is short and high enough.

    One that is longer than ships are likely to be, as a shower is, needs sheer sides as well.
    """
    raised = strong = sheer = 0
    for level in run:
        raised += level > sea + HEIGHT / 2
        strong += level > sea + HEIGHT
        sheer += level > sea + 2 * HEIGHT
    if raised <= longest[0]:
        return 2 * strong > raised
    return raised <= longest[1] and raised - sheer <= 3


@kernel
def bridge_ships(level: Floats, longest: Lengths, is_ship: NDArray[np.bool_]) -> None:
    """Put the sea's level in place of each ship's, among log2 amplitudes, and flag their tiles."""
    size, work = len(level), np.empty((2, len(level)), float32)
    is_ship[:] = False
    if size < 5:
        return
    above = work[0]
    _over_the_opening(level, min(longest[1] + 1, size), work[1], above)
    if _count_over(above, HEIGHT) < 2:
        return
    noise = _ranked(above, size // 3) - _ranked(above, size // 12)  # a tile's standard deviation
    raised, strong, stop = 3 * noise + HEIGHT / 4, max(noise + HEIGHT, 5 * noise), 0
    for first in range(size):
        if first < stop or above[first] <= raised:
            continue
        stop = first
        while stop < size and above[stop] > raised:
            stop += 1
        # What it stands on must be the sea around it, and not a trough or a shadow.
        at_an_end = first == 0 or stop == size
        reach = longest[1] * (2 if at_an_end else 1)
        around = level[max(first - reach, 0) : stop + reach]
        sea = max(level[first] - above[first], level[stop - 1] - above[stop - 1])
        calm = len(around) - _count_over(around, sea + raised)
        in_swell = calm < (0.7 if at_an_end else 0.35) * (len(around) - (stop - first))
        # At a frame's end, only a sharp edge tells a ship from a sea that rises that way.
        on_slope = (first == 0 and not _count_over(above[max(stop - 3, 2) : stop], strong)) or (
            stop == size and not _count_over(above[first : min(first + 3, stop - 2)], strong)
        )
        run = above[first:stop]
        is_high = _count_over(run, strong) >= 2 and stands_as_a_ship(run, 0.0, longest)
        if is_high and not in_swell and not on_slope:
            for tile in range(first, stop):
                level[tile] += 1.5 * noise - above[tile]  # the opening follows the sea's troughs
                is_ship[tile] = True


@inner_kernel
def _over_the_opening(level: Floats, width: int, work: Floats, out: Floats) -> None:
    """Heights over the morphological opening, which keeps slopes, steps and what is this wide."""
    windows, covered = len(level) - width + 1, 1
    for j in range(len(level)):
        work[j] = level[j]
    while covered < width:
        step = min(covered, width - covered)
        for j in range(len(level) - step):
            work[j] = min(work[j], work[j + step])
        covered += step
    for j in range(windows, len(level)):
        work[j] = work[windows - 1]
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        for j in range(len(level) - 1, step - 1, -1):
            work[j] = max(work[j], work[j - step])
        covered += step
    for j in range(len(level)):
        out[j] = level[j] - work[j]


@inner_kernel
def _count_over(values: Floats, limit: float) -> int:
    count = 0
    for j in range(len(values)):
        count += values[j] > float32(limit)
    return count


@inner_kernel
def _ranked(heights: Floats, rank: int) -> float:
    """The height that so many are under, to a hundredth of a dB."""
    low, high = 0.0, 2 * HEIGHT
    for _ in range(11):
        middle = (low + high) / 2
        under = len(heights) - _count_over(heights, middle)
        low, high = (low, middle) if under > rank else (middle, high)
    return low
