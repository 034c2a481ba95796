"""From the greatest height among a cell's bins to its score, and back.

In clutter each bin's exp(height) is a unit exponential, so the greatest of n, less log n, follows
Gumbel's law. The score is minus the log of the chance that clutter would stand as high: a unit
exponential again, which grows as exp(height) does.
"""

import math
from functools import cache

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, Indices, Real, lean_kernel
from seaspike.kernels.logarithm import exp, log
from seaspike.pulses.doppler_bank import filter_bank

HEIGHT, CYCLES, LOG_POWER, SPREAD = range(4)  # what is reported of each cell's line
LEAST_GUMBEL = float32(-2)  # a score of 0.0006
STRAIGHT = 16  # from here up, the score is Gumbel's variable itself


@cache
def log_independent_bins(pulses: int) -> float:
    """The taper makes neighbouring bins alike, and padding more so."""
    return math.log(0.85 * (pulses * min(filter_bank(pulses).bins, 2 * pulses)) ** 0.5)


@lean_kernel
def score_lines(lines: Floats, log_bins: float, root_scores: Floats, amplitudes: Floats) -> None:
    """Write the root of each line's score, and its amplitude. Both are NaN where its height is."""
    half = float32(0.5)
    for dwell in range(len(lines)):
        heights, log_powers = lines[dwell, HEIGHT], lines[dwell, LOG_POWER]
        root_score, amplitude = root_scores[dwell], amplitudes[dwell]
        for cell in range(len(heights)):
            height = heights[cell] if heights[cell] > -10 else float32(-10)
            gumbel = exp(height) - float32(log_bins)
            gumbel = gumbel if gumbel > LEAST_GUMBEL else LEAST_GUMBEL
            # Clutter would have this many bins as high, on average, so the chance of any is
            # 1 - exp(-bins). Where they are few, a series keeps the digits that that would lose.
            bins = exp(-gumbel if gumbel < STRAIGHT else float32(-STRAIGHT))
            series = gumbel + bins * (half - bins * float32(1 / 24))
            score = series if bins < half else -log(float32(1) - exp(-bins))
            root_score[cell] = np.sqrt(score) + float32(0) * heights[cell]
        for cell in range(len(heights)):
            root = exp(log_powers[cell] * float32(0.25))  # a root, to stay in the range of exp
            amplitude[cell] = root * root + float32(0) * heights[cell]


@lean_kernel
def to_height(score: float, log_bins: float) -> float:
    gumbel = score if score > STRAIGHT else -math.log(-math.log1p(-math.exp(-max(score, 1e-6))))
    return math.log(max(gumbel + log_bins, 1e-6))


@lean_kernel
def to_powers(scores: Real, dwell: Indices, cell: Indices, lines: Floats, log_bins: float) -> None:
    """Turn each row of scores into the powers at which these cells' lines would have them."""
    for row in range(len(scores)):
        for j in range(len(cell)):
            line = lines[dwell[j], :, cell[j]]
            rise = to_height(scores[row, j], log_bins) - line[HEIGHT]
            scores[row, j] = math.exp(line[LOG_POWER] + rise * line[SPREAD])
