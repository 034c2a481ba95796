"""The K law of clutter power: a unit-mean gamma texture times exponential speckle."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

LOWEST_SHAPE, HIGHEST_SHAPE = 0.05, 100.0  # that any estimator gives


def survival(power: ArrayLike, shape: float) -> NDArray[np.float64]:
    """The chance that unit-mean K clutter exceeds ``power``.

    That is the mean of exp(-power / texture). The trapezoid rule in log texture gives it to many
    digits at every shape, where the Bessel form overflows for large ones.
    """
    spread = min(0.5, shape**-0.5)
    lowest = -20 / shape - 7 * spread
    log_texture = np.arange(np.log1p(60 / shape + 9 * spread), lowest, -0.4 * spread)
    weights = np.exp(shape * (log_texture - np.expm1(log_texture)))
    exceeds = np.exp(-np.multiply.outer(power, np.exp(np.minimum(-log_texture, 600))))
    chance: NDArray[np.float64] = exceeds @ weights / weights.sum()
    return chance
