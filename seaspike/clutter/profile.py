"""The clutter's level along range, fitted to tile amplitudes pooled over frames.

With the trend taken out, a running median, wider than a ship, finds the sea and keeps its edges.
Tiles far above it are objects. A local line through the others takes out the median's noise.
"""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.grid import OBJECT, SEA, SHIP
from seaspike.clutter.robust import DB, huber_mean, median, running_median
from seaspike.clutter.ships import Lengths, bridge_ships
from seaspike.kernels.compiling import Floats, Indices, inner_kernel, kernel
from seaspike.kernels.tiles import TILE

# A profile's rows: each tile's log2 amplitude, the knot that it is drawn through, and its kind.
LOG_LEVEL, KNOT_CELL, KNOT_AMPLITUDE, KIND = range(4)
_VALUE = 1

OBJECT_CELLS = 80  # anything shorter that stands out is an object; anything longer, sea or ship
WANTED_NOISE = 0.12 * DB
MAX_REACH = 64  # tiles each way that the line may take in, where they are noisy


@inner_kernel
def object_tiles(edges: Indices) -> int:
    return round(float(OBJECT_CELLS * (len(edges) - 1) / edges[-1]))


@kernel
def add_tiles(tiles: Floats, log_level: Floats, kept: float, sums: Floats) -> None:
    """Fade each tile's count and sum by ``kept``, and add these rows.

    Each row goes in less its own gain, which would blur the profile, and their mean gain then
    moves the whole. Where no level is known yet, a first round over a few rows finds one.
    """
    level, above = log_level.copy(), np.empty(len(log_level), float32)
    if not (kept > 0 and log_level[0] == log_level[0]):
        level[:], sums[:] = 0, 0
        for row in range(0, len(tiles), max(1, len(tiles) // 4)):
            _add_row(tiles[row], level, above, sums)
        for tile in range(len(level)):
            level[tile] = sums[1, tile] / sums[0, tile] if sums[0, tile] else 0
        kept = 0.0
    held = gains = 0.0
    for tile in range(len(level)):
        sums[0, tile], sums[1, tile] = kept * sums[0, tile], kept * sums[1, tile]
        held = max(held, sums[0, tile])
    for row in range(len(tiles)):
        gains += float(_add_row(tiles[row], level, above, sums))
    for tile in range(len(level)):
        sums[1, tile] += sums[0, tile] * (gains / (held + len(tiles)))


@inner_kernel
def _add_row(row: Floats, level: Floats, above: Floats, out: Floats) -> float32:
    for tile in range(len(row)):
        above[tile] = row[tile] - level[tile]
    gain = huber_mean(above)
    for tile in range(len(row)):
        value = row[tile] - gain
        out[0, tile] += float32(1) if value == value else float32(0)
        out[1, tile] += value if value == value else float32(0)
    return gain


def fit_profile(sums: Floats, edges: Indices, longest: Lengths) -> tuple[Floats, float]:
    """A profile, from summed tiles; and their scatter about it."""
    rows = _level_tiles(sums, edges)
    is_ship = np.empty(rows.shape[1], bool)
    bridge_ships(rows[_VALUE], longest, is_ship)
    return _smooth(rows, is_ship, edges)


@kernel
def _level_tiles(sums: Floats, edges: Indices) -> Floats:
    """Rows for the tiles that are not blanked: their places, values less the trend, and trend."""
    tiles, half, size = sums.shape[1], object_tiles(edges), 0
    for tile in range(tiles):
        size += sums[0, tile] > 1e-3  # not blanked, now or for a long while
    rows, work = np.empty((6, size), float32), np.empty((2 * half + 1, TILE), float32)
    place, value, trend, pilot, j = rows[0], rows[_VALUE], rows[2], rows[3], 0
    for tile in range(tiles):
        if sums[0, tile] > 1e-3:
            place[j], value[j], trend[j] = tile, sums[1, tile] / sums[0, tile], 0
            j += 1
    if size >= 2 * half + 1:
        running_median(value, half, work, pilot)
        _follow_slope(value, pilot, 0, 1, half, work.reshape(-1))
        _follow_slope(value, pilot, size - 1, -1, half, work.reshape(-1))
        _remove_trend(value, pilot, half, work, trend)
    return rows


@kernel
def _smooth(rows: Floats, is_ship: NDArray[np.bool_], edges: Indices) -> tuple[Floats, float]:
    tiles, half, size = len(edges) - 1, object_tiles(edges), rows.shape[1]
    place, value, trend, pilot, is_sea, level = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]
    running_median(value, half, np.empty((2 * half + 1, TILE), float32), pilot)
    scatter = _scatter(value, pilot, is_ship)
    limit = max(3.5 * scatter, 0.7 * DB)
    for j in range(size):
        is_sea[j] = value[j] < pilot[j] + limit
        value[j] = max(value[j], pilot[j] - limit)
    reach = int(min(max((scatter / WANTED_NOISE) ** 2 / 2, half), MAX_REACH))
    for j in range(size):
        near = slice(max(j - reach, 0), j + reach + 1)
        level[j] = trend[j] + _line(
            place[near], value[near], pilot[near], is_sea[near], place[j], pilot[j], scatter
        )

    out, j = np.empty((4, tiles), float32), 0
    for tile in range(tiles):  # a blanked tile takes the nearest level
        while j + 1 < size and place[j + 1] + place[j] < 2 * tile:
            j += 1
        out[LOG_LEVEL, tile] = level[j]
        out[KIND, tile] = SHIP if is_ship[j] else SEA if is_sea[j] else OBJECT
        out[KNOT_CELL, tile] = (edges[tile] + edges[tile + 1] - 1) / 2
        out[KNOT_AMPLITUDE, tile] = np.exp2(level[j])
    _sharpen_edges(out, edges, scatter)
    return out, scatter


@kernel
def draw_profile(profile: Floats, out: Floats) -> None:
    """Each cell's amplitude, straight from knot to knot.

    An end that rises goes on rising; one that falls stays level.
    """
    knots, amplitudes = profile[KNOT_CELL], profile[KNOT_AMPLITUDE]
    cell, last = 0, len(knots) - 2
    for j in range(last + 1):
        slope = (amplitudes[j + 1] - amplitudes[j]) / max(knots[j + 1] - knots[j], float32(0.5))
        start, least = amplitudes[j] - slope * (knots[j] - cell), amplitudes[j]
        least = min(least, amplitudes[j + 1])
        stop = len(out) if j == last else min(max(cell, int(knots[j + 1]) + 1), len(out))
        for i in range(stop - cell):
            out[cell + i] = max(float32(start) + slope * float32(i), least)
        cell = stop


@inner_kernel
def _remove_trend(value: Floats, pilot: Floats, half: int, work: Floats, trend: Floats) -> None:
    """Take the steady rise or fall out of ``value``, using up ``pilot``.

    On a slope a median neither smooths nor shows up an object. The slope is the running median
    of the pilot's own steps, which passes over edges.
    """
    steps = pilot[:-1]
    for j in range(len(steps)):
        steps[j] = pilot[j + 1] - pilot[j]
    running_median(steps, half, work, trend[1:])
    for j in range(len(steps)):
        reach = min(j, len(steps) - 1 - j)
        if reach < half:
            trend[j + 1] = median(steps[j - reach : j + reach + 1], work.reshape(-1))
        trend[j + 1] += trend[j]
        value[j + 1] -= trend[j + 1]


@inner_kernel
def _scatter(value: Floats, pilot: Floats, is_ship: NDArray[np.bool_]) -> float:
    """A standard deviation, from the tiles below the median only: objects lie above it."""
    total, count = 0.0, 0
    for j in range(len(value)):
        if value[j] < pilot[j] and not is_ship[j]:
            total, count = total + (pilot[j] - value[j]), count + 1
    return max(1.25 * total / max(count, 1), 0.02 * DB)


@inner_kernel
def _follow_slope(
    value: Floats, pilot: Floats, end: int, inward: int, half: int, work: Floats
) -> None:
    """Where the sea rises or falls all the way to a frame's end, narrow the median to follow it.

    Otherwise it keeps its width, so that an object at the end is not taken for a slope.
    """
    span, trend = 2 * half + 1, 0.0
    for i in range(span):
        for j in range(i):
            trend += np.sign(value[end + inward * i] - value[end + inward * j])
    if abs(trend) < 0.62 * span * half:  # Kendall's tau
        return
    for j in range(1, half):
        tile = end + inward * j
        pilot[tile] = median(value[tile - j : tile + j + 1], work)
    inner = pilot[end + inward]
    furthest = 3 * inner - 2 * pilot[end + 2 * inward]  # Tukey's end rule
    pilot[end] = min(max(value[end], min(inner, furthest)), max(inner, furthest))


@inner_kernel
def _line(
    place: Floats,
    value: Floats,
    pilot: Floats,
    is_sea: Floats,
    here: float32,
    rough: float32,
    scatter: float,
) -> float:
    """Fit a line to the sea tiles whose median is near this one's, and read it here."""
    gate = float32(2 * scatter)
    n = sum_x = sum_y = sum_xx = sum_xy = float32(0)
    for j in range(len(place)):
        weight = is_sea[j] if abs(pilot[j] - rough) <= gate else float32(0)
        x, y = place[j] - here, value[j] - rough
        n += weight
        sum_x += weight * x
        sum_y += weight * y
        sum_xx += weight * x * x
        sum_xy += weight * x * y
    if n < 2:
        return float(rough)
    xx, xy = sum_xx - sum_x * sum_x / n, sum_xy - sum_x * sum_y / n
    # A slope within two standard errors of none is noise, and would only unsettle the ends.
    slope = xy / xx - gate * gate / xy if xy * xy > gate * gate * xx else float32(0)
    return float(rough + (sum_y - slope * sum_x) / n)


@inner_kernel
def _sharpen_edges(profile: Floats, edges: Indices, scatter: float) -> None:
    """At a step in level, move the strong side's knot to the step itself, erring on the safe side.

    The two tiles at the step hold a mix of both levels, whose proportions say where it is.
    """
    level = profile[LOG_LEVEL]
    for tile in range(2, len(level) - 3):
        before, rise = level[tile] - level[tile - 1], level[tile + 1] - level[tile]
        after = level[tile + 2] - level[tile + 1]
        slope = abs(level[tile - 1] - level[tile - 2]) + abs(level[tile + 3] - level[tile + 2])
        steepest = abs(rise) > max(abs(before), abs(after))
        if not steepest or np.sign(rise) * (before + rise + after) < 3 * DB + 1.5 * slope:
            continue
        up = 1 if rise > 0 else -1
        strong = tile + (rise > 0)
        weak = strong - up
        high, low = np.exp2(level[strong + up]), np.exp2(level[weak - up])
        cells = 1 + 2 * scatter * float(edges[tile + 1] - edges[tile])
        for mixed in tile, tile + 1:
            share = (np.exp2(level[mixed]) - low) / (high - low)
            cells += min(max(float(share), 0.0), 1.0) * float(edges[mixed + 1] - edges[mixed])
        start = edges[strong + (rise > 0)] - 0.5
        cells = min(max(cells, 2.0), float(edges[tile + 2] - edges[tile]))
        profile[KNOT_CELL, strong] = start - up * cells
        profile[KNOT_AMPLITUDE, strong] = max(high, np.exp2(level[strong]))
        room = up * float(profile[KNOT_CELL, strong] - profile[KNOT_CELL, weak])
        profile[KNOT_CELL, weak] -= up * max(0.0, 1 - room)
