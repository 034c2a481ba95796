"""The histograms that the shape networks read. Training calls these same functions."""

import math

import numpy as np
from numpy.typing import NDArray

from seaspike.clutter.shape_moments import amplitude_moments
from seaspike.compiled import Floats, kernel

AMPLITUDE_BINS = 50
AMPLITUDE_SPAN = 5.0  # rms amplitudes

# Bin edges in dB over the reference level, which this share of the samples lies below.
_REFERENCE = 0.85
_EDGES_DB = np.r_[-48:-24:4, -24:-6:2, -6:12:1, 12:24:2, 24:40:4]
_EDGES = 10 ** (_EDGES_DB / 20)
LOG_POWER_FEATURES = len(_EDGES) + 2
MOST_SAMPLES = 2**18  # more samples than this are shown to the network as this many

# A float32's exponent and first four mantissa bits are a logarithm, in steps of about 0.2 dB.
_SHIFT = 19
_FINE_BINS = 255 << (23 - _SHIFT)
_CENTRES = np.sqrt(((2 * np.arange(_FINE_BINS, dtype=np.uint32) + 1) << _SHIFT - 1).view("f4"))


@kernel
def log_power_histogram(power: Floats) -> Floats:
    """Roots of the shares of samples in bins of log power, and last the log of their number.

    Bins are placed by a quantile, which gain moves and targets hardly do.
    """
    counts = np.zeros(4096, np.int64)
    for bits in power.view(np.uint32):
        counts[(bits >> _SHIFT) & 4095] += 1

    # The distribution function is drawn through the middle of each of its steps, which smooths
    # away the few distinct levels of a coarse ADC.
    levels, shares = np.empty(_FINE_BINS + 2), np.empty(_FINE_BINS + 2)
    levels[0] = shares[0] = 0.0
    steps, below = 1, 0
    for fine in range(_FINE_BINS):
        if counts[fine]:
            levels[steps] = _CENTRES[fine]
            shares[steps] = (below + counts[fine] / 2) / len(power)
            below += counts[fine]
            steps += 1
    levels[steps], shares[steps] = 1.1 * levels[steps - 1], 1.0
    levels, shares = levels[: steps + 1], shares[: steps + 1]

    reference = _interpolate(_REFERENCE, shares, levels)
    features = np.empty(LOG_POWER_FEATURES, np.float32)
    last = 0.0
    for edge in range(len(_EDGES)):
        share = _interpolate(reference * _EDGES[edge], levels, shares)
        features[edge], last = np.sqrt(max(share - last, 0.0)), share
    features[-2] = np.sqrt(max(1 - last, 0.0))
    features[-1] = np.log(min(len(power), MOST_SAMPLES))
    return features


@kernel
def _interpolate(x: float, xs: NDArray[np.float64], ys: NDArray[np.float64]) -> float:
    """``np.interp`` for x > xs[0], which numba's own takes seconds to compile."""
    if x >= xs[-1]:
        return float(ys[-1])
    k = np.searchsorted(xs, x)
    return float(ys[k] - (ys[k] - ys[k - 1]) * (xs[k] - x) / (xs[k] - xs[k - 1]))


def amplitude_histogram(power: Floats) -> Floats:
    """Zhao et al.'s input: shares of samples in 50 equal bins. The last takes all above it."""
    rms = math.sqrt(amplitude_moments(power)[1])
    return _shares(power, AMPLITUDE_BINS / (AMPLITUDE_SPAN * rms))


@kernel
def _shares(power: Floats, bins_per_unit: float) -> Floats:
    counts, shares = np.zeros(AMPLITUDE_BINS, np.int64), np.empty(AMPLITUDE_BINS, np.float32)
    for value in power:
        place = np.sqrt(value) * bins_per_unit
        counts[np.uintp(place if place < AMPLITUDE_BINS - 1 else AMPLITUDE_BINS - 1)] += 1
    for k in range(AMPLITUDE_BINS):
        shares[k] = counts[k] / len(power)
    return shares
