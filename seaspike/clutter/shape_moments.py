"""The K shape in closed form, from moments of power z. Samples like noise give infinity."""

import math

import numpy as np

from seaspike.compiled import Floats, inner_kernel, kernel

_PIECE = 2**15  # samples whose logarithms stay in the processor's cache

# MOM-12's equation, E[a]^2 / E[a^2] = pi Gamma(v + 1/2)^2 / (4 v Gamma(v)^2), as a table.
_SHAPES = np.geomspace(0.01, 1000, 600)
_LOG_GAMMAS = np.array([math.lgamma(v + 0.5) - math.lgamma(v) for v in _SHAPES])
_RATIOS = np.pi / 4 / _SHAPES * np.exp(2 * _LOG_GAMMAS)


def mom12(power: Floats) -> float:
    """From the amplitude's first and second moments."""
    first, second, _ = amplitude_moments(power)
    return float(np.interp(first**2 / second, _RATIOS, _SHAPES, right=math.inf))


def mom24(power: Floats) -> float:
    """1 / shape = E[z^2] / (2 E[z]^2) - 1."""
    _, second, fourth = amplitude_moments(power)
    return _from_inverse(fourth / (2 * second**2) - 1)


def zlogz(power: Floats) -> float:
    """1 / shape = E[z log z] / E[z] - E[log z] - 1."""
    if not power.min():
        # An ADC's zero is anything within half a step, whose mean log is that of step^2 / 8.
        floor = max(power[power > 0].min() / 8, np.finfo(np.float32).smallest_subnormal)
        power = np.maximum(power, floor)
    pieces = (power[start : start + _PIECE] for start in range(0, len(power), _PIECE))
    sums = [_log_sums(piece, np.log(piece)) for piece in pieces]
    z, log_z, z_log_z = map(sum, zip(*sums, strict=True))
    return _from_inverse(z_log_z / z - log_z / len(power) - 1)


def _from_inverse(inverse: float) -> float:
    return 1 / inverse if inverse > 0 else math.inf


@kernel
def amplitude_moments(power: Floats) -> tuple[float, float, float]:
    """The means of the amplitude's first, second and fourth powers."""
    return _moments(power)


@inner_kernel
def _moments(power: Floats) -> tuple[float, float, float]:
    first = second = fourth = 0.0
    for k in range(len(power)):
        first += np.sqrt(power[k])
        second += power[k]
        fourth += np.float64(power[k]) * power[k]
    return first / len(power), second / len(power), fourth / len(power)


@kernel
def _log_sums(power: Floats, logs: Floats) -> tuple[float, float, float]:
    return _sums(power, logs)


@inner_kernel
def _sums(xs: Floats, ys: Floats) -> tuple[float, float, float]:
    """The sums of x, y and x y."""
    x = y = xy = 0.0
    for k in range(len(xs)):
        x += xs[k]
        y += ys[k]
        xy += np.float64(xs[k]) * ys[k]
    return x, y, xy
