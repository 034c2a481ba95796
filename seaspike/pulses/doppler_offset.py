"""A receiver's DC offset, from one dwell of coherent pulses."""

import numpy as np

from seaspike.kernels.compiling import Real
from seaspike.pulses.doppler_bank import Samples

MOST_CELLS = 256


def dc_offset(dwell: Samples, assumed: complex) -> complex:
    """The median over range of each cell's mean.

    ``assumed`` stands unless it is clearly wrong. What it leaves is learned, like any steady line.
    """
    means = dwell[:, :: -(-dwell.shape[1] // MOST_CELLS)].mean(0, np.complex128)
    means = means[means != 0]
    if len(means) < 4:
        return assumed
    centre = complex(_median(means.real), _median(means.imag))
    doubt = _median(np.abs(means - centre)) * (1 + 4 / len(means) ** 0.5)
    return centre if abs(centre - assumed) > doubt + 1e-6 * abs(centre) else assumed


def _median(values: Real) -> float:
    """On so few values, ``np.median`` would cost more than all the rest."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
