"""Threshold factors for any method, window, K shape and false alarm probability.

The factor alpha solves mean(S(alpha * Z)) = pfa, where S is the K survival function and the
mean is over simulated windows. No rare event is counted, so a few thousand windows are enough.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from math import log1p
from typing import Any

import numpy as np

from seaspike.cfar.dbscan import HELD_ROWS
from seaspike.cfar.k_law import survival
from seaspike.cfar.methods import window_level
from seaspike.cfar.window import Window, fit_window
from seaspike.errors import SettingError
from seaspike.kernels.compiling import Floats, Real, kernel
from seaspike.settings import Settings

SIMULATED_CELLS = 2**19  # and four times that for small windows, whose levels stray furthest
KNOT_STEP = 0.2  # of spikiness, in which log(alpha) is nearly straight
LOG_STEP = 0.01  # of the grids of log(Z) and log(power)
LOG_POWERS = np.arange(-40, 10, 4 * LOG_STEP)

# False alarms come from windows that happen to be quiet, and at low pfa from very rare ones. So
# each half window is drawn this many standard deviations low, this often, and weighted back.
TILTS = np.array([0.0, 1, 2, 3, 4.5, 6.5, 9, 12])
TILT_SHARES = np.array([0.35, 0.2, 0.15, 0.1, 0.05, 0.05, 0.05, 0.05])


def threshold_factor(shape: float, pfa: float, method: str = "dbscan", **settings: Any) -> float:
    """The paper's alpha: cell > alpha * Z has probability ``pfa`` in unit-power K clutter.

    Also takes ``reference_cells``, ``eps``, ``min_pts``, ``rank`` and ``censor``.
    """
    given = Settings.parse({"shape": shape, "pfa": pfa, "method": method, **settings})
    if given.shape is None:
        raise SettingError("shape must be a number")
    return calibration(fit_window(given), given.pfa)(given.shape)


def spikiness(shape: float) -> float:
    """A K shape on a scale that starts at 0, for Gaussian noise."""
    return log1p(4 / shape)


@lru_cache(maxsize=256)
def calibration(window: Window, pfa: float) -> Callable[[float], float]:
    """The factor as a function of shape, between knots that are simulated when first needed."""
    return _between_knots(lambda knot: _solve(window._replace(guard=0), knot, pfa))


@lru_cache(maxsize=256)
def relative_factor(old: Window, new: Window, pfa: float) -> Callable[[float], float]:
    """The factor for one window over that for another, as a function of shape."""
    old, new = old._replace(guard=0), new._replace(guard=0)
    return _between_knots(lambda knot: _solve(new, knot, pfa) / _solve(old, knot, pfa))


def _between_knots(at_knot: Callable[[int], float]) -> Callable[[float], float]:
    pair = cache(lambda knot: (at_knot(knot), at_knot(knot + 1)))

    def at_shape(shape: float) -> float:
        place = spikiness(shape) / KNOT_STEP
        low, high = pair(int(place))
        return float(low * (high / low) ** (place % 1))

    return at_shape


def _shape_at(knot: int) -> float:
    return float(4 / np.expm1(knot * KNOT_STEP)) if knot else 1e6


@lru_cache(maxsize=4096)
def _solve(window: Window, knot: int, pfa: float) -> float:
    log_levels, weights = _simulate(window, knot)
    log_survival, low, high = _log_survival(knot), -10.0, 80.0
    for _ in range(30):
        middle = (low + high) / 2
        rate = weights @ np.exp(np.interp(log_levels + middle, LOG_POWERS, log_survival))
        low, high = (middle, high) if rate > pfa else (low, middle)
    return float(np.exp(high))


@lru_cache(maxsize=64)
def _log_survival(knot: int) -> Real:
    return np.log(survival(np.exp(LOG_POWERS), _shape_at(knot)) + 1e-300)


@lru_cache(maxsize=512)
def _simulate(window: Window, knot: int) -> tuple[Real, Real]:
    """The law of log(Z), as values and their probabilities."""
    rng, shape, half = np.random.default_rng(knot), _shape_at(knot), window.size // 2
    halves = (8 if window.size <= 16 else 2) * (SIMULATED_CELLS // window.size)
    tilt = rng.choice(len(TILTS), halves, p=TILT_SHARES)
    texture = rng.standard_gamma(shape, (halves, half), np.float32) / np.float32(shape)
    speckle = rng.standard_exponential((halves, half), np.float32)
    log_ratio = np.zeros((halves, len(TILTS)))  # of each tilted density to the true one
    for draws, order in ((texture, shape), (speckle, 1.0)):
        log_scales = -TILTS / order / np.sqrt(half * (1 + 1 / shape))  # the wilder, the further
        draws *= np.exp(log_scales, dtype=np.float32)[tilt, None]
        totals = draws.sum(1, np.float64, keepdims=True)
        log_ratio -= order * (half * log_scales + totals * np.expm1(-log_scales))
    weights = (1 / (np.exp(log_ratio) @ TILT_SHARES)).reshape(-1, 2).prod(1)

    power = (texture * speckle).reshape(-1, window.size)
    phase, amplitude = rng.random(power.shape, np.float32) * np.float32(2 * np.pi), np.sqrt(power)
    held = np.empty((len(power), HELD_ROWS, window.size), np.float32)
    held[:, 0], held[:, 1], held[:, 2] = amplitude * np.cos(phase), amplitude * np.sin(phase), power
    steps = np.rint(np.log(_levels(window, held) + 1e-45) / LOG_STEP)
    values, index = np.unique(steps, return_inverse=True)
    return values * LOG_STEP, np.bincount(index, weights) / weights.sum()


@kernel
def _levels(window: Window, held: Floats) -> Real:
    levels = np.empty(len(held))
    for i in range(len(held)):
        levels[i] = window_level(window, held[i])
    return levels
