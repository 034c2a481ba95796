"""The CFAR test itself: every cell of every dwell against its threshold."""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.cfar import live
from seaspike.cfar.dbscan import HELD_ROWS, sliding_levels
from seaspike.cfar.methods import surely_under, window_level
from seaspike.cfar.normalised import FACTOR, SCALE, WEIGHT, Normalised, is_even, spread
from seaspike.cfar.suspects import BITS, FIRST, Dwell, find_floor, find_suspects
from seaspike.cfar.window import DBSCAN, MIN_REFERENCE_CELLS, Window, bounds
from seaspike.kernels.compiling import Floats, Indices, Real, inner_kernel, kernel
from seaspike.kernels.search import count_under
from seaspike.kernels.threads import by_rows
from seaspike.kernels.tiles import TILE, new_tile
from seaspike.kernels.vectors import WIDTH, evens, load, lowest, odds, store
from seaspike.pulses.dwells import Dwells
from seaspike.pulses.frames import Frames

FEW = 1 / 32  # of a dwell's cells: so many suspects cost less than a floor under their Z


class Crossings(NamedTuple):
    """Cells, in order of dwell and then of range."""

    places: Indices  # rows dwell and cell
    powers: Real  # rows power and threshold, before normalising


def scan(dwells: Dwells, normalised: Normalised, window: Window) -> Crossings:
    """The cells that are over their thresholds."""
    given = dwells.iq, dwells.offset or 0j, dwells.offset is not None, *normalised, tuple(window)
    parts = by_rows(_scan, *dwells.amplitude.shape, *given, False)
    if len(parts) == 1:
        return Crossings(*parts[0])
    return Crossings(*(np.concatenate(rows, axis=1) for rows in zip(*parts, strict=True)))


def every_cell(
    dwells: Dwells, normalised: Normalised, window: Window, first: int, stop: int
) -> Crossings:
    """Every live cell of these dwells, with its threshold."""
    given = dwells.iq, dwells.offset or 0j, dwells.offset is not None, *normalised, tuple(window)
    return Crossings(*_scan(*given, True, first, stop))


@kernel
def _scan(
    iq: Frames,
    offset: complex,
    has_phase: bool,
    amplitude: Floats,
    tile_scale: Floats,
    edges: Indices,
    rules: Floats,
    rule: Indices,
    ceiling: float,
    plain_window: Any,
    everything: bool,
    first: int,
    stop: int,
) -> tuple[Indices, Real]:
    window, cells = Window(*plain_window), amplitude.shape[1]
    work = np.empty((HELD_ROWS + 2, cells // 16 * 16 + 80), float32)  # rows apart in the cache
    lists, held = np.empty((5, cells + 2), np.int32), new_tile(HELD_ROWS * window.size // TILE + 1)
    places, powers, found = np.empty((2, cells + 999), np.intp), np.empty((2, cells + 999)), 0
    for row in range(first, stop):
        if found + cells > places.shape[1]:
            places, powers = (
                _resized(places, found, 2 * (found + cells)),
                _resized(powers, found, 2 * (found + cells)),
            )
        samples, own = iq[row if has_phase else 0], rules[rule[row]]
        scale, gain = own[SCALE], tile_scale[row, 0]
        if not is_even(tile_scale[row]):
            scale, gain = work[HELD_ROWS, :cells], float32(1)
            spread(tile_scale[row], own[SCALE], edges, scale)
        dwell = Dwell(
            amplitude[row], scale, gain, samples, offset, has_phase, own, float32(ceiling)
        )
        before, found = (
            found,
            _test(dwell, window, everything, (work, lists, held), places[1], powers, found),
        )
        places[0, before:found] = row
    return _resized(places, found, found), _resized(powers, found, found)


@inner_kernel
def _test(
    dwell: Dwell,
    whole: Window,
    everything: bool,
    room: tuple[Floats, NDArray[np.int32], Floats],
    cells: Indices,
    powers: Real,
    found: int,
) -> int:
    """Add one dwell's crossings to those ``found``, and count them all."""
    work, lists, held = room
    points, level = work[:HELD_ROWS], work[-1, : len(dwell.amplitude)]
    suspects, runs, margin = lists[:2], lists[2:4], np.inf if everything else 0.0
    groups, count = find_suspects(dwell, level[:0], margin, suspects)
    if not count:
        return found
    stretches = live.find_runs(dwell.amplitude, runs)
    size = int(runs[live.POINT, stretches])
    window = _shrunk(whole, size)
    if window.size < MIN_REFERENCE_CELLS:
        return found
    least = float32(window.size < whole.size)  # a short window is too noisy to go under the map
    held = held.reshape(-1)[: HELD_ROWS * window.size].reshape(HELD_ROWS, window.size)
    if count > FEW * size:
        find_floor(dwell, window, runs, stretches, (points[0], lists[4]), level)
        groups, count = find_suspects(dwell, level, margin, suspects)
    # Past this many suspects, sliding along the dwell is cheaper than a visit to each.
    slide = window.method == DBSCAN and count * window.size > 24 * size + 1024
    if slide:
        _place(dwell, runs, stretches, 0, size, points, 0)
        sliding_levels(window, points, size, held, level)

    for group in range(groups):
        bits = np.int64(np.uint32(suspects[BITS, group]))
        while bits:
            cell, bits = suspects[FIRST, group] + lowest(bits), bits & (bits - 1)
            point = cell if size == len(level) else live.points_before(runs, stretches, cell)
            factor, weight = dwell.rule[FACTOR, cell], dwell.rule[WEIGHT, cell]
            scale = dwell.scale[cell] * dwell.gain
            power = (dwell.amplitude[cell] * scale) ** 2
            if not slide:
                a, b, c, d = bounds(window, point, size)
                for start, stop, at in (a, b, 0), (c, d, b - a):
                    _place(dwell, runs, stretches, start, stop, held, at)
                if not everything and surely_under(window, held, power / factor):
                    continue
            z = min(
                max(level[point] if slide else window_level(window, held), least), dwell.ceiling
            )
            threshold = factor * (weight * z + (float32(1) - weight))
            cells[found], powers[0, found] = cell, _echo(dwell, cell)
            powers[1, found] = threshold / np.float64(scale) ** 2
            found += everything or power > threshold
    return found


@inner_kernel
def _shrunk(window: Window, points: int) -> Window:
    """The largest window, up to this one, that so many points can hold."""
    size = min(window.size, (points - 2 * window.guard - 1) // 2 * 2)
    keep = max(1, window.keep * size // window.size)
    return Window(window.method, size, window.guard, window.eps, window.min_pts, keep)


@inner_kernel
def _place(
    dwell: Dwell, runs: live.Runs, count: int, start: int, stop: int, out: Floats, at: int
) -> None:
    """Put these points' normalised I, Q and power in ``out``, from column ``at`` on.

    Up to a vector of columns after them is written over.
    """
    parts, run = dwell.samples.view(float32), 0
    if count > 1:
        run = count_under(runs[live.POINT, :count], start + 1) - 1
    while start < stop:
        cell = runs[live.CELL, run] + start - runs[live.POINT, run]
        scale = load(dwell.scale, cell, 0) * dwell.gain
        amplitude = load(dwell.amplitude, cell, 0) * scale
        first, second = load(parts, 2 * cell, 0), load(parts, 2 * cell + WIDTH, 0)
        scale = scale if dwell.has_phase else amplitude
        store(out[0], at, (evens(first, second) - dwell.offset.real) * scale)
        store(out[1], at, (odds(first, second) - dwell.offset.imag) * scale)
        store(out[2], at, amplitude * amplitude)
        placed = min(WIDTH, stop - start, runs[live.POINT, run + 1] - start)
        start, at = start + placed, at + placed
        run += start == runs[live.POINT, run + 1]


@inner_kernel
def _echo(dwell: Dwell, cell: int) -> float:
    """A cell's power, to double precision."""
    if not dwell.has_phase:
        return float(np.float64(dwell.amplitude[cell]) ** 2)
    echo = complex(dwell.samples[cell]) - dwell.offset
    return echo.real**2 + echo.imag**2


@kernel
def _resized(pairs: NDArray[Any], used: int, room: int) -> NDArray[Any]:
    resized = np.empty((2, room), pairs.dtype)
    for j in range(used):
        resized[0, j], resized[1, j] = pairs[0, j], pairs[1, j]
    return resized
