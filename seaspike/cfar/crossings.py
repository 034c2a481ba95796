"""The CFAR test itself: every cell of every dwell against its threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.cfar import live
from seaspike.cfar.dbscan import HELD_ROWS, sliding_levels
from seaspike.cfar.methods import surely_under, window_level
from seaspike.cfar.normalised import FACTOR, SCALE, WEIGHT, Normalised, is_even, spread
from seaspike.cfar.points import place_points, place_window
from seaspike.cfar.suspects import BITS, FIRST, Dwell, find_floor, find_suspects
from seaspike.cfar.window import DBSCAN, MIN_REFERENCE_CELLS, Window, shrunk
from seaspike.kernels.compiling import Flags, Floats, Indices, Real, inner_kernel, kernel
from seaspike.kernels.threads import by_rows
from seaspike.kernels.tiles import TILE, new_tile, reshaped
from seaspike.kernels.vectors import lowest
from seaspike.pulses.dwells import Dwells
from seaspike.pulses.frames import Frames
from seaspike.settings import REFERENCE_CELLS

SPARE_CROSSINGS = 1000
FEW = 1 / 32  # of a dwell's cells: so many suspects cost less than a floor under their Z


@dataclass(slots=True)
class Crossings:
    """Cells, in order of dwell and then of range."""

    places: Indices  # rows dwell and cell
    powers: Real  # rows power and threshold, before normalising

    def where(self, flags: Flags) -> "Crossings":
        return Crossings(self.places.compress(flags, 1), self.powers.compress(flags, 1))


def find_crossings(
    dwells: Dwells, normalised: Normalised, window: Window, every_cell_of: range | None = None
) -> Crossings:
    """The cells that are over their thresholds; or every live cell of some dwells."""
    amplitude, offset, everything = normalised.amplitude, dwells.offset, every_cell_of is not None
    test = _crossings if everything else by_rows(_crossings, amplitude.size, _joined)
    places, powers = test(
        dwells.iq,
        offset or 0j,
        offset is not None,
        amplitude,
        normalised.tile_scale,
        normalised.edges,
        normalised.rules,
        normalised.rule,
        normalised.ceiling,
        window[:],
        everything,
        0 if every_cell_of is None else every_cell_of.start,
        len(amplitude) if every_cell_of is None else every_cell_of.stop,
    )
    return Crossings(places, powers)


def _joined(parts: list[tuple[Indices, Real]]) -> tuple[Indices, Real]:
    places, powers = zip(*parts, strict=True)
    return np.concatenate(places, 1), np.concatenate(powers, 1)


@kernel
def _crossings(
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
    """``everything`` keeps every live cell. ``plain_window`` is a Window's fields."""
    window, cells = Window(*plain_window), amplitude.shape[1]
    work = np.empty((HELD_ROWS + 2, cells // 16 * 16 + 80), float32)  # rows apart in the cache
    lists, held = np.empty((5, cells + 2), np.int32), new_tile(HELD_ROWS * window.size // TILE + 1)
    room, found = cells + SPARE_CROSSINGS, 0
    places, powers = np.empty((2, room), np.intp), np.empty((2, room))
    for row in range(first, stop):
        if found + cells > room:
            room = 2 * (found + cells)
            places, powers = _resized(places, found, room), _resized(powers, found, room)
        parts, own = iq[row if has_phase else 0].view(float32), rules[rule[row]]
        scale, gain = own[SCALE], tile_scale[row, 0]
        if not is_even(tile_scale[row]):
            scale, gain = work[HELD_ROWS, :cells], float32(1)
            spread(tile_scale[row], own[SCALE], edges, scale)
        dwell = Dwell(amplitude[row], scale, gain, parts, offset, has_phase, own, float32(ceiling))
        stop_at = _test(dwell, window, everything, (work, lists, held), places[1], powers, found)
        places[0, found:stop_at], found = row, stop_at
    return _resized(places, found, found), _resized(powers, found, found)


@inner_kernel
def _test(
    dwell: Dwell,
    whole: Window,
    everything: bool,
    space: tuple[Floats, NDArray[np.int32], Floats],
    cells: Indices,
    powers: Real,
    found: int,
) -> int:
    """Add one dwell's crossings to those ``found``, and count them all."""
    work, lists, held = space
    points, level = work[:HELD_ROWS], work[-1, : len(dwell.amplitude)]
    suspects, runs, margin = lists[:2], lists[2:4], np.inf if everything else 0.0
    groups, count, has_blanks = 0, len(level), True
    if dwell.ceiling < np.inf:  # otherwise the threshold is all Z, and every cell a suspect
        groups, count, has_blanks = find_suspects(dwell, level[:0], margin, suspects)
    if not count:
        return found
    run_count = (
        live.find_runs(dwell.amplitude, runs) if has_blanks else live.one_run(len(level), runs)
    )
    live_cells = int(runs[live.POINT, run_count])
    window = shrunk(whole, live_cells)
    if window.size < MIN_REFERENCE_CELLS:
        return found
    # A shrunk window is too noisy to be believed under 1, the level of the wider sea.
    least_z = float32(window.size < whole.size)
    # With a floor under each Z, fewer cells are suspects. ``level`` holds it for now.
    if count > FEW * live_cells:
        find_floor(dwell, window, runs, run_count, (points[0], lists[4]), level)
        groups, count, _ = find_suspects(dwell, level, margin, suspects)
    # Past this many suspects, sliding along the dwell is cheaper than a visit to each.
    slide = window.method == DBSCAN and count * window.size > 24 * live_cells + 1024
    if slide:
        place_points(dwell, runs, 0, 0, live_cells, points, 0)
        sliding_levels(window, points, live_cells, reshaped(held, HELD_ROWS, window.size), level)

    run, is_usual = 0, window.method == DBSCAN and window.size == REFERENCE_CELLS
    for group in range(groups):
        bits = np.int64(np.uint32(suspects[BITS, group]))
        while bits:
            cell, bits = suspects[FIRST, group] + lowest(bits), bits & (bits - 1)
            while cell >= runs[live.CELL, run + 1]:
                run += 1
            factor, weight = dwell.rule[FACTOR, cell], dwell.rule[WEIGHT, cell]
            scale = dwell.scale[cell] * dwell.gain
            power = (dwell.amplitude[cell] * scale) ** 2
            if slide:
                z = level[cell - runs[live.CELL, run] + runs[live.POINT, run]]
            elif is_usual:  # the same steps, compiled for this method and size
                usual = Window(DBSCAN, REFERENCE_CELLS, window.guard, window.eps, window.min_pts, 0)
                z = _level(dwell, usual, (runs, run, live_cells), cell, np.inf, held)
            else:
                enough = power / factor + margin
                z = _level(dwell, window, (runs, run, live_cells), cell, enough, held)
            z = min(max(z, least_z), dwell.ceiling)
            threshold = factor * (weight * z + (float32(1) - weight))
            if everything or power > threshold:
                cells[found], powers[0, found] = cell, _echo(dwell, cell)
                powers[1, found] = threshold / np.float64(scale) ** 2
                found += 1
    return found


@inner_kernel
def _level(
    dwell: Dwell, window: Window, where: live.Where, cell: int, enough: float, room: Floats
) -> float32:
    """A cell's Z; or infinity, if it is quicker to show that it is over ``enough``."""
    held = reshaped(room, HELD_ROWS, window.size)
    place_window(dwell, window, where, cell, held)
    if surely_under(window, held, float32(enough)):
        return float32(np.inf)
    return window_level(window, held)


@inner_kernel
def _echo(dwell: Dwell, cell: int) -> float:
    """A cell's power, to double precision."""
    if not dwell.has_phase:
        return float(np.float64(dwell.amplitude[cell]) ** 2)
    echo = complex(dwell.parts[2 * cell], dwell.parts[2 * cell + 1]) - dwell.offset
    return echo.real**2 + echo.imag**2


@kernel
def _resized(pairs: NDArray[Any], used: int, room: int) -> NDArray[Any]:
    resized = np.empty((2, room), pairs.dtype)
    for j in range(used):
        resized[0, j], resized[1, j] = pairs[0, j], pairs[1, j]
    return resized
