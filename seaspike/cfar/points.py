"""Putting a dwell's live cells in the normalised I/Q plane, as rows of I, Q and power.

Each function may write over up to a vector of columns after its own.
"""

from seaspike.cfar.live import CELL, POINT, Runs, Where
from seaspike.cfar.suspects import Dwell
from seaspike.cfar.window import Window, bounds
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.vectors import WIDTH, evens, load, odds, store


@inner_kernel
def place_window(dwell: Dwell, window: Window, where: Where, cell: int, out: Floats) -> None:
    """A cell's reference cells."""
    runs, run, points = where
    half, point = window.size // 2, cell - runs[CELL, run] + runs[POINT, run]
    reach = half + window.guard
    if runs[POINT, run] + reach <= point < runs[POINT, run + 1] - reach:
        for at in range(0, half, WIDTH):
            _place_vector(dwell, cell - reach + at, out, at)
        for at in range(0, half, WIDTH):
            _place_vector(dwell, cell + window.guard + 1 + at, out, half + at)
    else:
        a, b, c, d = bounds(window, point, points)
        for start, stop, at in (a, b, 0), (c, d, b - a):
            place_points(dwell, runs, run, start, stop, out, at)


@inner_kernel
def place_points(
    dwell: Dwell, runs: Runs, run: int, start: int, stop: int, out: Floats, at: int
) -> None:
    """Points ``start`` to ``stop``, from column ``at`` on. Their run is sought from ``run``."""
    while start < runs[POINT, run]:
        run -= 1
    while start < stop:
        while start >= runs[POINT, run + 1]:
            run += 1
        _place_vector(dwell, runs[CELL, run] + start - runs[POINT, run], out, at)
        placed = min(WIDTH, runs[POINT, run + 1] - start)
        start, at = start + placed, at + placed


@inner_kernel
def _place_vector(dwell: Dwell, cell: int, out: Floats, at: int) -> None:
    scale = load(dwell.scale, cell, 0) * dwell.gain
    amplitude = load(dwell.amplitude, cell, 0) * scale
    first, second = load(dwell.parts, 2 * cell, 0), load(dwell.parts, 2 * cell + WIDTH, 0)
    scale = scale if dwell.has_phase else amplitude
    store(out[0], at, (evens(first, second) - dwell.offset.real) * scale)
    store(out[1], at, (odds(first, second) - dwell.offset.imag) * scale)
    store(out[2], at, amplitude * amplitude)
