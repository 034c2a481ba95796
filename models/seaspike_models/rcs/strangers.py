"""Simulated targets that are no plates: the classic fluctuation laws, and bodies of many parts.

Each function gives powers as (targets, observations), at any level.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seaspike_models.draws import log_uniform

Powers = NDArray[np.floating]
Size = tuple[int, int]

LEVELS_DBSM = (-45.0, 32.0)


def steady(size: Size, rng: Generator) -> Powers:
    """A sphere or a corner reflector, which may drift by a few dB."""
    return 10 ** (0.3 * rng.random((size[0], 1)) ** 3 * rng.uniform(-1, 1, size))


def rician(size: Size, rng: Generator) -> Powers:
    """One strong scatterer, and many weak ones whose sum is up to 22 dB below it."""
    strong = 10 ** (rng.uniform(-2, 22, (size[0], 1)) / 10)
    return rng.noncentral_chisquare(2, 2 * strong, size)


def chi_square(size: Size, rng: Generator) -> Powers:
    """Swerling 1 has 2 degrees of freedom, and Swerling 3 has 4."""
    return rng.chisquare(log_uniform(rng, 1.5, 12, (size[0], 1)), size)


def weibull(size: Size, rng: Generator) -> Powers:
    return rng.weibull(log_uniform(rng, 0.5, 3, (size[0], 1)), size)


def log_normal(size: Size, rng: Generator) -> Powers:
    return 10 ** (rng.uniform(0, 10, (size[0], 1)) * rng.standard_normal(size) / 10)


def scatterers(size: Size, rng: Generator) -> Powers:
    """A few points along a body, whose phases change as it wavers."""
    return _body(size, rng, radians=log_uniform(rng, 2, 200, (size[0], 1)), flashes=0)


def turning_body(size: Size, rng: Generator) -> Powers:
    """The same through a wide turn, in which its flat sides flash."""
    return _body(size, rng, radians=log_uniform(rng, 20, 500, (size[0], 1)), flashes=3)


def two_states(size: Size, rng: Generator) -> Powers:
    """A target with two aspects, or two targets taken for one."""
    other = 10 ** (rng.uniform(0, 30, (size[0], 1)) / 10) * chi_square(size, rng)
    return np.where(rng.random(size) < rng.random((size[0], 1)), rician(size, rng), other)


LAWS: tuple[Callable[[Size, Generator], Powers], ...] = (
    steady,
    *(rician, chi_square) * 2,  # the laws that most real targets follow
    weibull,
    log_normal,
    scatterers,
    turning_body,
    two_states,
)


def at_random_levels(powers: Powers, rng: Generator) -> NDArray[np.float32]:
    """Observations in dBsm, each target's mean power at its own level."""
    level = rng.uniform(*LEVELS_DBSM, (len(powers), 1))
    relative = powers / powers.mean(axis=1, keepdims=True)
    rcs_dbsm: NDArray[np.float32] = (10 * np.log10(relative + 1e-12) + level).astype(np.float32)
    return rcs_dbsm


def _body(size: Size, rng: Generator, radians: Powers, flashes: int) -> Powers:
    """``radians`` is how far the phase of a point at the body's end moves over the turn."""

    def each() -> NDArray[np.float32]:
        return rng.random((size[0], 1), np.float32)

    aspect = radians.astype(np.float32) * rng.random(size, np.float32)
    real, imag = np.zeros((2, *size), np.float32)
    spread_db = 30 * each()
    for part in range(5 + flashes):
        if part < 5:
            amplitude = 10 ** (-spread_db * each() / 20)
        else:
            off_broadside = (aspect - radians.astype(np.float32) * each()) * each()
            amplitude = 10 ** (2 * each() - 0.5) * np.sinc(off_broadside / np.float32(np.pi))
        phase = aspect * (2 * each() - 1) + 2 * np.pi * each()
        real += amplitude * np.cos(phase)
        imag += amplitude * np.sin(phase)
    powers: Powers = real**2 + imag**2
    return powers
