"""Choosing the line that stands out most in each cell of a tile, and measuring it."""

import numpy as np
from numpy import float32

from seaspike.clutter.doppler.spectrum import Layout, Model
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.tiles import TILE, row, set_row
from seaspike.kernels.vectors import larger, only, zeros
from seaspike.pulses.doppler_bank import Samples
from seaspike.pulses.doppler_score import CYCLES, HEIGHT, LOG_POWER, SPREAD

HIGHEST = float32(40)  # a height that keeps scores, and their squares, within float32
SCALLOPING = 0.35  # the most log power that a line loses by falling between two bins


@inner_kernel
def choose_lines(
    layout: Layout,
    model: Model,
    tile: int,
    clear: float,
    logs: Floats,
    residuals: Floats,
    out: Floats,
) -> None:
    """Each cell's greatest height, and the bin of its line, as the first two rows of ``out``.

    Where several bins are clear, the line is the most powerful. A target's side lobes and its
    mirror image are weaker than it is, but they stand higher if they fall where the sea is quiet.
    """
    origins, spreads = model.origin[layout.zone[tile]], model.spread[layout.zone[tile]]
    chosen = zeros()
    greatest = leading = chosen - 100
    for group in range(len(origins)):
        origin, scale = origins[group], float32(1) / spreads[group]
        for k in range(group * layout.group_bins, (group + 1) * layout.group_bins):
            height = (row(residuals, k) - origin) * scale
            rank = height + only(row(logs, k) - height + 100, height > clear)
            chosen = chosen - only(chosen - k, rank > leading)
            greatest, leading = larger(greatest, height), larger(leading, rank)
    set_row(out, 0, greatest)
    set_row(out, 1, chosen)


@inner_kernel
def measure_lines(
    layout: Layout,
    model: Model,
    tile: int,
    dwell: Samples,
    blanked: int,
    logs: Floats,
    log_gain: float32,
    chosen: Floats,
    line: Floats,
) -> int:
    """Describe each cell's line, from a parabola through three bins. Return the live cells.

    The height is NaN in the ``blanked`` cells, and in any whose samples are all zero.
    """
    (pulses, cells), bins, live = dwell.shape, len(logs), 0
    spreads, per_bin = model.spread[layout.zone[tile]], float32(1 / layout.group_bins)
    for j in range(min(TILE, cells - tile * TILE)):
        cell, k, pulse = np.uintp(tile * TILE + j), int(chosen[1, j]) & (bins - 1), 0
        while pulse < pulses and dwell[pulse, cell] == 0:
            pulse += 1
        is_live = pulse < pulses and not blanked >> j & 1
        live |= is_live << j
        rise = max(logs[k, j] - logs[(k - 1) & (bins - 1), j], float32(1e-6))
        fall = max(logs[k, j] - logs[(k + 1) & (bins - 1), j], float32(1e-6))
        shift = float32(0.5) * (rise - fall) / (rise + fall)
        lost = min(float32(0.25) * (rise - fall) * shift, float32(SCALLOPING))
        line[HEIGHT, cell] = min(chosen[0, j], HIGHEST) if is_live else float32(np.nan)
        cycles = (float32(k) + shift) * float32(1 / bins)
        line[CYCLES, cell] = cycles - float32(cycles >= 0.5)
        line[LOG_POWER, cell] = logs[k, j] + lost - log_gain
        line[SPREAD, cell] = spreads[np.uintp(float32(k) * per_bin)]
    return live
