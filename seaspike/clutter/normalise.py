"""Normalising a dwell: finding the scale that makes its sea level.

The map's profile is pooled over many dwells. Each dwell then brings its own gain, and its own
long patches of stronger or weaker clutter, so that both are followed at once.
"""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.grid import SHIP
from seaspike.clutter.profile import object_tiles
from seaspike.clutter.robust import DB, huber_mean, median
from seaspike.clutter.ships import HEIGHT, Lengths, stands_as_a_ship
from seaspike.kernels.compiling import Floats, Indices, inner_kernel, kernel
from seaspike.kernels.vectors import (
    WIDTH,
    count,
    larger,
    load,
    only,
    size_of,
    smaller,
    store,
    total,
    zeros,
)

# A dwell takes a louder, or a quieter, sector if its misfit there is under this share of its own.
LOUDER, QUIETER = 0.8, 0.3


@kernel
def find_scales(
    tiles: Floats,
    sector: Indices,
    log_level: Floats,
    edges: Indices,
    longest: Lengths,
    out: Floats,
    kinds: NDArray[np.uint8],
) -> None:
    """Fill in the tiles' scales, from their surveyed levels and their sectors' profiles.

    A row takes the next sector where that fits it better, as it does past the edge of a silent
    arc; ``sector`` then says so. A row with no profile is NaN. ``kinds``, if it has any rows,
    gets each row's ships.
    """
    work, shortest = np.empty((2, tiles.shape[1]), float32), object_tiles(edges)
    above, spare = work[0], work[1]
    for row in range(len(tiles)):
        if len(log_level) > 1:
            sector[row] = _best_sector(tiles[row], log_level, sector[row])
        gain, limit = _gain(tiles[row], log_level[sector[row]], above)
        _follow_patches(above, gain, limit, shortest, longest, out[row], spare)
        if len(kinds):
            _mark_ships(above, gain + float32(max(HEIGHT, 2.5 * limit)), longest[0], kinds[row])


@inner_kernel
def _best_sector(tiles: Floats, log_level: Floats, own: int) -> int:
    best, least = own, _misfit(tiles, log_level[own])
    for side in range(-1, 2, 2):
        other = (own + side) % len(log_level)
        misfit = _misfit(tiles, log_level[other])
        if misfit < LOUDER * least:
            louder = zeros()
            for at in range(0, len(tiles), WIDTH):
                louder = louder + load(log_level[other], at, 0) - load(log_level[own], at, 0)
            misfit /= float32(LOUDER if total(louder) > 0 else QUIETER)
            if misfit < least:
                best, least = other, misfit
    return best


@inner_kernel
def _misfit(tiles: Floats, log_level: Floats) -> float32:
    """A profile that is too low costs more than one that is too high, as it brings alarms."""
    costs = zeros()
    for at in range(0, len(tiles), WIDTH):
        level = load(tiles, at, np.nan)
        gap = level - load(log_level, at, 0)
        gap = larger(gap + gap, gap * -1)
        costs = costs + only(smaller(gap * gap, (30 * DB) ** 2), level > -np.inf)
    misfit: float32 = total(costs)
    return misfit


@inner_kernel
def _gain(tiles: Floats, log_level: Floats, above: Floats) -> tuple[float32, float32]:
    """Fill in each tile's height over the profile; return their usual one, and twice its noise."""
    steps, pairs = zeros(), 0
    for at in range(0, len(tiles), WIDTH):
        height = load(tiles, at, np.nan) - load(log_level, at, 0)
        step = size_of(load(tiles, at + 1, np.nan) - load(log_level, at + 1, 0) - height)
        store(above, at, height)
        steps, pairs = steps + larger(step, 0), pairs + count(step >= 0)
    return huber_mean(above), float32(max(1.8 * total(steps) / pairs, 1.5 * DB))


@inner_kernel
def _follow_patches(
    above: Floats,
    gain: float32,
    limit: float32,
    shortest: int,
    longest: Lengths,
    out: Floats,
    work: Floats,
) -> None:
    """Undo the gain, and level each long run of tiles that departs from it, unless it is a ship."""
    stop, usual = 0, np.exp2(-gain)
    for at in range(0, len(out), WIDTH):
        store(out, at, usual)
    if not _may_have_patches(above, gain, limit, min(shortest, 5)):
        return
    for tile in range(0, len(above), shortest):  # every run that is long enough holds one of these
        if tile < stop or not abs(above[tile] - gain) > limit:
            continue
        side, first, stop = np.sign(above[tile] - gain), tile, tile + 1
        while first and side * (above[first - 1] - gain) > limit:
            first -= 1
        while stop < len(above) and side * (above[stop] - gain) > limit:
            stop += 1
        if stop - first < shortest or stands_as_a_ship(above[first:stop], float(gain), longest):
            continue
        # The tiles at its ends may be mixed, and take the stronger side's level.
        margin, span = int(side), min(shortest | 1, stop - first)
        for levelled in range(first and first - margin, stop + margin * (stop < len(above))):
            start = min(max(levelled - span // 2, first), stop - span)
            out[levelled] = np.exp2(-median(above[start : start + span], work))


@inner_kernel
def _may_have_patches(above: Floats, gain: float32, limit: float32, tiles: int) -> bool:
    """Whether so many tiles in a row depart from the gain, either way."""
    before = found = 0
    for at in range(0, len(above), WIDTH):
        departs = size_of(load(above, at, np.nan) - gain) > limit
        runs = joined = departs << tiles | before
        for shift in range(1, tiles):
            runs &= joined >> shift
        before, found = joined >> WIDTH, found | runs
    return found != 0


@inner_kernel
def _mark_ships(above: Floats, height: float32, longest: int, out: NDArray[np.uint8]) -> None:
    first = 0
    for stop in range(len(above) + 1):
        if stop == len(above) or not above[stop] > height:
            if 2 <= stop - first <= longest:
                for tile in range(max(first - 1, 0), min(stop + 1, len(above))):
                    out[tile] = SHIP
            first = stop + 1
