"""Training data for the default network: K clutter as real receivers deliver it."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seaspike.cfar.k_law import HIGHEST_SHAPE, LOWEST_SHAPE
from seaspike.clutter.shape_histograms import LOG_POWER_FEATURES, MOST_SAMPLES, log_power_histogram
from seaspike.clutter.shape_samples import clutter_power
from seaspike.errors import InputError
from seaspike.simulation.sea import speckle
from seaspike_models.draws import log_uniform
from seaspike_models.report import progress

Samples = NDArray[np.complex64]
Real = NDArray[np.float32]

REUSE = 4  # examples drawn over each texture, which is the dearest part

# Shapes are drawn log-uniformly within bands of these weights. Few samples cannot tell shape 20
# from 100, so the network then answers from this prior, which favours real seas: 30 and under.
_SHAPE_BANDS = (LOWEST_SHAPE, 0.3, 1, 2, 5, 10, 18, 30, HIGHEST_SHAPE)
_SHAPE_WEIGHTS = (0.13, 0.16, 0.11, 0.12, 0.13, 0.13, 0.16, 0.06)
_COUNT_BANDS = (4, 100, 2000, 10_000, 40_000, MOST_SAMPLES)
_COUNT_WEIGHTS = (0.08, 0.28, 0.5, 0.11, 0.03)


def examples(count: int, rng: Generator) -> tuple[Real, Real]:
    """About ``count`` rows of features, through the product's own code, and their true shapes."""
    pool = speckle(rng, (1, 16 * MOST_SAMPLES))[0].astype(np.complex64)
    features = np.empty((count, LOG_POWER_FEATURES), np.float32)
    shapes, rows = np.empty(count, np.float32), 0
    for _ in progress(range(count // REUSE), "Simulating seas"):
        size = round(_banded(rng, _COUNT_BANDS, _COUNT_WEIGHTS))
        shape, envelope = _envelope(rng, size)
        for _ in range(REUSE):
            start = rng.integers(len(pool) - size - 1)
            samples, truth = envelope * pool[start : start + size], shape
            if rng.random() < 0.02:
                samples, truth = _smoother_than_noise(rng, pool[start : start + size])
            if rng.random() < 0.55:
                _add_targets(rng, samples)
            if rng.random() < 0.3:
                samples = _digitise(rng, samples, pool[start + 1 :][:size])
            elif rng.random() < 0.07:
                samples = _round_decibels(rng, samples)
            try:
                features[rows] = log_power_histogram(clutter_power(samples[None]))
            except InputError:  # a few faint samples that all rounded to one value
                continue
            shapes[rows] = truth
            rows += 1
    return features[:rows], shapes[:rows]


def _banded(rng: Generator, edges: tuple[float, ...], weights: tuple[float, ...]) -> float:
    band = rng.choice(len(weights), p=weights)
    return float(log_uniform(rng, edges[band], edges[band + 1]))


def _envelope(rng: Generator, size: int) -> tuple[float, Real]:
    """A shape, and the root of a unit-mean local power whose variance is 1 / shape.

    With thermal noise, that is the effective shape: the clutter's own times (1 + 1 / CNR)^2.
    """
    shape = _banded(rng, _SHAPE_BANDS, _SHAPE_WEIGHTS)
    clutter = 1 / (1 + log_uniform(rng, 1e-3, 1)) if rng.random() < 0.2 else 1.0
    own = shape * clutter**2
    texture = rng.standard_gamma(own, size, np.float32) * (clutter / own)
    return shape, np.sqrt(texture + (1 - clutter))


def _smoother_than_noise(rng: Generator, noise: Samples) -> tuple[Samples, float]:
    """Averaged or limited video, for which the largest shape is the nearest answer."""
    return noise * (np.abs(noise) + 1e-9) ** -rng.uniform(0.15, 1), HIGHEST_SHAPE


def _add_targets(rng: Generator, samples: Samples) -> None:
    """Steady or Swerling II echoes, within a random span of 10 dB and up, in up to 10% of cells."""
    count = rng.poisson(len(samples) * log_uniform(rng, 1e-3, 0.1))
    low = 10 + rng.exponential(4)
    scr_db = rng.uniform(low, low + rng.uniform(0, 40), count)
    echoes = speckle(rng, (1, count))[0]
    if rng.random() < 0.5:
        echoes /= np.abs(echoes)
    samples[rng.integers(len(samples), size=count)] += echoes * 10 ** (scr_db / 20)


def _digitise(rng: Generator, samples: Samples, noise: Samples) -> Samples:
    """Round to steps of 1/32 to 1 times the rms amplitude, with or without a DC offset.

    Half the time the levels are then blurred, as correcting a recording's gain and I/Q does.
    """
    offset = (0, 0.5 + 0.5j, complex(*rng.normal(0, 3, 2)))[rng.integers(3)]
    scaled = samples * log_uniform(rng, 1, 32) + offset
    rounded: Samples = np.rint(scaled.view(np.float32)).view(np.complex64)
    if rng.random() < 0.5:
        rounded += log_uniform(rng, 0.01, 0.3) * noise
    return rounded - np.complex64(offset) if rng.random() < 0.5 else rounded


def _round_decibels(rng: Generator, samples: Samples) -> Samples:
    """Log video, in steps of 0.5 to 3 dB."""
    step = rng.uniform(0.5, 3) / 20
    steps = np.log10(np.abs(samples) + 1e-30) / step
    rounded: Samples = samples * 10 ** ((np.rint(steps) - steps) * step)
    return rounded
