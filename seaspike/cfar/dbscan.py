"""The DBSCAN level: the mean power of a window's I/Q points, less those labelled noise.

Only the noise label matters, so no cluster is built. A point is core when ``min_pts`` points,
itself included, lie within ``eps``; it is noise when neither it nor any neighbour is core.
Zhao et al., "Robust CFAR Detection for Multiple Targets in K-Distributed Sea Clutter Based on
Machine Learning", equation 22.

The centre of the I/Q plane saves most of the work. If ``min_pts`` points lie within r of the
origin, every point within eps - r has them all as neighbours, and so is core. If one such
core point lies within s of the origin, every point within eps - s is its neighbour, and so is kept.
"""

from typing import Any

import numpy as np
from numpy import float32

from seaspike.cfar.window import Window, bounds
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.vectors import WIDTH, count, filled, load, lowest, only, store, total, zeros

HELD_ROWS = 4  # a window's I, Q, power and neighbours (exact, where under min_pts)
ONE, ZERO = float32(1), float32(0)

MARGIN = 0.9999  # keeps rounding out of the proof above


@inner_kernel
def _within(window: Window, dx: Any, dy: Any) -> int:
    """Whether an offset is within eps; for a vector of offsets, a bit for each."""
    return int(dx * dx + dy * dy <= float32(window.eps**2))


@inner_kernel
def _near(window: Window, held: Floats, at: int, x: float32, y: float32) -> int:
    """A bit for each of the points from ``at`` on that lies within eps of (x, y)."""
    dx, dy = load(held[0], at, np.nan) - x, load(held[1], at, np.nan) - y
    return _within(window, dx, dy)


@inner_kernel
def _mean_without_noise(window: Window, held: Floats) -> float32:
    power, neighbours, kept, kept_power = held[2], held[3], 0, ZERO
    for at in range(0, window.size, WIDTH):
        counts = load(neighbours, at, 0)
        keeps = counts >= window.min_pts
        doubtful = (counts > 1) & ~keeps
        while doubtful:
            point, cores = at + lowest(doubtful), 0
            for others in range(0, window.size, WIDTH):
                near = _near(window, held, others, held[0, point], held[1, point])
                cores |= near & (load(neighbours, others, 0) >= window.min_pts)
            keeps |= (cores != 0) << (point - at)
            doubtful &= doubtful - 1
        kept += count(keeps)
        kept_power += total(only(load(power, at, 0), keeps))
    for at in range(0, 0 if kept else window.size, WIDTH):
        kept_power += total(load(power, at, 0))
    return kept_power / float32(kept or window.size)


@inner_kernel
def _inner_powers(window: Window, power: Floats) -> tuple[float32, float32]:
    """The powers up to which every point is surely core, and surely kept; negative if none is."""
    reach, least = float32(MARGIN * window.eps**2), window.min_pts
    twelfth = sixth = third = 0  # the points within that part of eps of the origin
    for at in range(0, window.size, WIDTH):
        powers = load(power, at, np.nan)
        twelfth += count(powers <= reach * float32(1 / 144))
        sixth += count(powers <= reach * float32(1 / 36))
        third += count(powers <= reach * float32(1 / 9))
    if third < least:
        return float32(-1), float32(-1)
    core = 8 + 2 * (sixth >= least) + (twelfth >= least)  # in twelfths of eps
    kept = 8 + 2 * (sixth > 0) + (twelfth > 0)
    return reach * float32(core**2) * float32(1 / 144), reach * float32(kept**2) * float32(1 / 144)


@inner_kernel
def _neighbours(window: Window, held: Floats, point: int, inner: float32) -> tuple[int, bool]:
    """How many a point has, and whether any is inner."""
    neighbours = inner_ones = 0
    for at in range(0, window.size, WIDTH):
        near = _near(window, held, at, held[0, np.uintp(point)], held[1, np.uintp(point)])
        neighbours += count(near)
        inner_ones |= near & (load(held[2], at, 0) <= inner)
    return neighbours, inner_ones != 0


@inner_kernel
def window_level(window: Window, held: Floats) -> float32:
    """The level of the points whose I, Q and power are in ``held``.

    Nearly every outer point either has an inner neighbour, and is kept, or has none at all.
    """
    inner, safe = _inner_powers(window, held[2])
    kept, kept_power, in_doubt = window.size, zeros(), False
    for at in range(0, window.size, 2 * WIDTH):  # one loop over both vectors mispredicts less
        first, second = load(held[2], at, np.nan), load(held[2], at + WIDTH, np.nan)
        outer, noise = (first > safe) | (second > safe) << WIDTH, 0
        while outer:
            neighbours, is_kept = _neighbours(window, held, at + lowest(outer), inner)
            is_kept |= neighbours >= window.min_pts
            noise |= 0 if is_kept else outer & -outer
            in_doubt |= (not is_kept) & (neighbours > 1)
            outer &= outer - 1
        kept -= count(noise)
        kept_power = (
            kept_power + only(filled(first, 0), ~noise) + only(filled(second, 0), ~noise >> WIDTH)
        )
    if kept and not in_doubt:
        return float32(total(kept_power) / float32(kept))
    for at in range(0, window.size, WIDTH):
        store(held[3], at, window.min_pts)
        outer = load(held[2], at, np.nan) > inner
        while outer:
            held[3, at + lowest(outer)] = _neighbours(window, held, at + lowest(outer), inner)[0]
            outer &= outer - 1
    return _mean_without_noise(window, held)


@inner_kernel
def _swap(window: Window, held: Floats, slot: int, points: Floats, cell: int) -> None:
    """Put a cell in place of one point, and bring every count up to date."""
    old_x, old_y, x, y = held[0, slot], held[1, slot], points[0, cell], points[1, cell]
    held[0, slot], held[1, slot], held[2, slot] = x, y, points[2, cell]
    neighbours = ZERO
    for j in range(window.size):
        gained = ONE if _within(window, held[0, j] - x, held[1, j] - y) else ZERO
        lost = ONE if _within(window, held[0, j] - old_x, held[1, j] - old_y) else ZERO
        held[3, j] += gained - lost
        neighbours += gained
    held[3, slot] = neighbours


@inner_kernel
def sliding_levels(window: Window, points: Floats, cells: int, held: Floats, out: Floats) -> None:
    """Every cell's level. Neighbour counts carry over, so a step costs O(size), not O(size^2).

    The fourth row of ``points`` is working space: it holds the slot of each cell in ``held``.
    """
    a, b, c, d = bounds(window, 0, cells)
    slots = points[3]
    for slot in range(window.size):
        held[0, slot] = np.nan  # no point's neighbour
    for slot in range(window.size):
        slots[c + slot] = slot
        _swap(window, held, slot, points, c + slot)
    for cell in range(cells):
        a1, b1, c1, d1 = bounds(window, cell, cells)
        # A cell that leaves past the guard makes room for one at either edge; so does the oldest.
        for leaves, old in ((c1 > c, c), (a1 > a, a)):
            if leaves:
                new = d if d1 > d else b
                d, b = (d1, b) if d1 > d else (d, b1)
                slots[new] = slots[old]
                _swap(window, held, int(slots[old]), points, new)
        a, b, c, d = a1, b1, c1, d1
        out[cell] = _mean_without_noise(window, held)
