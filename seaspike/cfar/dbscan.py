"""The DBSCAN level: the mean power of a window's I/Q points, less those labelled noise.

Only the noise label matters, so no cluster is built. A point is core when ``min_pts`` points,
itself included, lie within ``eps``; it is noise when neither it nor any neighbour is core.
Zhao et al., "Robust CFAR Detection for Multiple Targets in K-Distributed Sea Clutter Based on
Machine Learning", equation 22.

The centre of the I/Q plane saves most of the work. If ``min_pts`` points lie within r of the
origin, every point within eps - r has them all as neighbours, and so is core.
"""

import numpy as np
from numpy import float32

from seaspike.cfar.window import Window, bounds
from seaspike.compiled import Floats, inner_kernel

HELD_ROWS = 5
ONE, ZERO = float32(1), float32(0)  # counts are float32, so that they vectorise with the points

MARGIN = 0.9999  # keeps rounding out of the proof above


@inner_kernel
def _near(dx: float32, dy: float32, reach: float32) -> float32:
    return ONE if dx * dx + dy * dy <= reach else ZERO


@inner_kernel
def _count_neighbours(window: Window, held: Floats, point: int) -> float32:
    reach, x, y, count = float32(window.eps**2), held[0, point], held[1, point], ZERO
    for j in range(window.size):
        count += _near(held[0, j] - x, held[1, j] - y, reach)
    return count


@inner_kernel
def _mean_without_noise(window: Window, held: Floats) -> float32:
    """``held`` has the rows I, Q, power and neighbours (exact, where under ``min_pts``)."""
    reach, least = float32(window.eps**2), float32(window.min_pts)
    total = kept = doubtful = ZERO
    for j in range(window.size):
        power, neighbours = held[2, j], held[3, j]
        total += power if neighbours >= least else ZERO
        kept += ONE if neighbours >= least else ZERO
        doubtful += ONE if (neighbours > ONE) & (neighbours < least) else ZERO
    if kept == ZERO:
        for j in range(window.size):
            total += held[2, j]
        return total / float32(window.size)

    point = np.uintp(0)
    for _ in range(int(doubtful)):
        while (held[3, point] >= least) | (held[3, point] <= ONE):
            point += np.uintp(1)
        x, y, cores = held[0, point], held[1, point], ZERO
        for j in range(window.size):
            near = _near(held[0, j] - x, held[1, j] - y, reach)
            cores += near if held[3, j] >= least else ZERO
        total += held[2, point] if cores else ZERO
        kept += ONE if cores else ZERO
        point += np.uintp(1)
    return total / kept


@inner_kernel
def window_level(window: Window, held: Floats) -> float32:
    """The level of the points in ``held``: rows I, Q and power, and two of working space."""
    reach, least = float32(MARGIN * window.eps**2), float32(window.min_pts)
    twelfth = sixth = third = ZERO  # the points within that part of eps of the origin
    for j in range(window.size):
        twelfth += ONE if held[2, j] <= reach * float32(1 / 144) else ZERO
        sixth += ONE if held[2, j] <= reach * float32(1 / 36) else ZERO
        third += ONE if held[2, j] <= reach * float32(1 / 9) else ZERO
        held[3, j] = least
    rest = 11 / 12 if twelfth >= least else 5 / 6 if sixth >= least else 2 / 3
    inner = reach * float32(rest**2) if third >= least else -ONE
    outer, count = held[4].view(np.uint32), np.uintp(0)
    for j in range(window.size):  # listed first, since a branch here would be mispredicted
        outer[count] = j
        count += np.uintp(held[2, j] > inner)
    for j in range(count):
        held[3, outer[j]] = _count_neighbours(window, held, outer[j])
    return _mean_without_noise(window, held)


@inner_kernel
def _swap(window: Window, held: Floats, slot: int, points: Floats, cell: int) -> None:
    """Put a cell in place of one point, and bring every count up to date."""
    reach, count = float32(window.eps**2), ZERO
    old_x, old_y, x, y = held[0, slot], held[1, slot], points[0, cell], points[1, cell]
    held[0, slot], held[1, slot], held[2, slot] = x, y, points[2, cell]
    for j in range(window.size):
        gained = _near(held[0, j] - x, held[1, j] - y, reach)
        held[3, j] += gained - _near(held[0, j] - old_x, held[1, j] - old_y, reach)
        count += gained
    held[3, slot] = count


@inner_kernel
def sliding_levels(window: Window, points: Floats, cells: int, held: Floats, out: Floats) -> None:
    """Every cell's level. Neighbour counts carry over, so a step costs O(size), not O(size^2).

    The fourth row of ``points`` is working space: it notes the slot of each cell in ``held``.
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
