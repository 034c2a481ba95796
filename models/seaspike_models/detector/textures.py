"""Random laws for the clutter's texture, as quantiles at standard normal scores."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seaspike.simulation.sea import Sea
from seaspike_models.draws import log_uniform

Real = NDArray[np.float64]

SCORES = np.linspace(-7, 7, 1793)
DENSITY = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
NONE = np.ones_like(SCORES)
HEAVIEST = 185  # well over the rare power of K clutter of shape 0.1; more is taken for targets
_COARSE = SCORES[::32]


def cell_texture(rng: Generator) -> Real:
    """A law for texture that is independent from cell to cell: mostly K, often heavier."""
    kind = rng.random()
    if kind < 0.08:
        return NONE
    if kind < 0.56:
        return _named(Sea(log_uniform(rng, 0.07, 50)))
    if kind < 0.63:
        return _unit_mean(rng.uniform(0.3, 1.5) * SCORES)
    if kind < 0.7:
        return _named(Sea(log_uniform(rng, 0.3, 10), "inverse_gamma"))
    while rare_power(texture := _spiky(rng)) > HEAVIEST:
        pass
    return texture


def swell_texture(rng: Generator) -> Real:
    """A law for texture that is correlated along range."""
    if rng.random() < 0.7:
        return _named(Sea(log_uniform(rng, 0.5, 15)))
    return _unit_mean(rng.uniform(0.25, 1.1) * SCORES)


def _spiky(rng: Generator) -> Real:
    """A free-form law: a log-normal body that bends, sea spikes above it, and a tail that ends.

    The rougher the body, the further the spikes may stand out, as breaking waves make both.
    """
    body = log_uniform(rng, 0.55, 2.0)
    bends = body * np.exp(rng.normal(0, 0.3, 3))
    slope = np.interp(SCORES, [-2, 0, 1.7, rng.uniform(2.7, 4.5)], [*bends, rng.uniform(0.1, 0.8)])
    spikes = 1 + np.tanh((SCORES - rng.uniform(1.6, 3.1)) / rng.uniform(0.35, 0.9))
    height = rng.uniform(0.2, min(1.2 * body, 1.2)) * (rng.random() < 0.75)
    return _unit_mean(np.cumsum(slope) * (SCORES[1] - SCORES[0]) + height * spikes)


def _named(sea: Sea) -> Real:
    return _unit_mean(np.interp(SCORES, _COARSE, np.log(sea.texture_at(_COARSE) + 1e-30)))


def _unit_mean(log_texture: Real) -> Real:
    texture = np.exp(log_texture)
    scaled: Real = texture / (DENSITY @ texture)
    return scaled


def rare_power(texture: Real) -> float:
    """Roughly the power that clutter with this texture exceeds once in ten thousand cells."""
    scores = slice(len(SCORES) // 2, len(SCORES) * 3 // 4)
    return float(np.max(texture[scores] * (7.3 - SCORES[scores] ** 2 / 2)) * 1.2)
