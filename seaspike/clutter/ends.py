"""The first cells of a radar's range, where the sea can fall by tens of dB within one tile."""

import numpy as np

from seaspike.clutter.robust import DB
from seaspike.kernels.compiling import Floats, Real, inner_kernel, kernel
from seaspike.kernels.logarithm import log
from seaspike.kernels.vectors import ALL, WIDTH, load

CELLS = 2 * WIDTH
STARTS = np.geomspace(0.3, 60, 24)  # the ranges that the first cell may be at, in cells

_LOG_RANGE = np.log(np.arange(CELLS) + STARTS[:, None])
_LOG_RANGE -= _LOG_RANGE.mean(1, keepdims=True)
_LOG_RANGE /= np.linalg.norm(_LOG_RANGE, axis=1, keepdims=True)


def follow_steep_start(amplitude: Floats, tile_level: Floats, profile: Floats) -> None:
    """Where the first tiles fall steeply, redraw ``profile`` there as a power of range.

    ``tile_level`` is in log2 amplitude. Reverse all three for a frame's other end.
    """
    first, second, third, fourth = (*tile_level[:4].tolist(), 0.0)[:4]
    falls = first - second > 2 * DB and second - fourth > 2 * DB and second > third
    if not falls or len(profile) < 2 * CELLS:
        return
    _redraw(np.ascontiguousarray(amplitude[:, :CELLS]), near := profile[:CELLS].copy())
    profile[:CELLS] = near


@kernel
def _redraw(amplitude: Floats, profile: Floats) -> None:
    work, rows, half = np.zeros((2, CELLS)), 0, CELLS // 2
    measured, fitted = work[0], work[1]
    for dwell in range(len(amplitude)):
        row = amplitude[dwell]
        if (load(row, 0, 0) > 0) & (load(row, WIDTH, 0) > 0) == ALL:
            rows += 1
            for cell in range(CELLS):
                measured[cell] += log(row[cell])
    if not rows:
        return
    for cell in range(CELLS):
        measured[cell] /= rows
    _power_law(measured, np.inf, fitted)
    spread = 0.0
    for cell in range(CELLS):
        spread += 1.5 * abs(measured[cell] - fitted[cell]) / CELLS
    _power_law(measured, 2 * spread, fitted)  # now without targets
    close, joining = 0, 0.0
    for first in range(0, CELLS, 8):
        misfit = 0.0
        for cell in range(first, first + 8):
            misfit += (measured[cell] - fitted[cell]) / 8
            joining += (log(profile[cell]) - fitted[cell]) / half if cell >= half else 0
        close += abs(misfit) < 0.2 + spread / 3
    for cell in range(half if close > CELLS / 16 else 0):  # few cells fix the level of the nearest
        profile[cell] = np.exp(fitted[cell] + joining + spread / (2 + cell))


@inner_kernel
def _power_law(measured: Real, most: float, fitted: Real) -> None:
    """Fit the best line in log range, over every place that the range may start from.

    No cell counts as more than ``most`` over the last line.
    """
    mean, steepest, best = 0.0, np.inf, 0
    for cell in range(CELLS):
        fitted[cell] = min(measured[cell], fitted[cell] + most)
        mean += fitted[cell] / CELLS
    for start in range(len(STARTS)):
        slope = 0.0
        for cell in range(CELLS):
            slope += _LOG_RANGE[start, cell] * fitted[cell]
        if slope < steepest:
            steepest, best = slope, start
    for cell in range(CELLS):
        fitted[cell] = mean + steepest * _LOG_RANGE[best, cell]
