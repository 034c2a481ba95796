"""How each bin is predicted from the bands around it. The terms are those of ``spectrum.py``."""

import numpy as np
from numpy import float32

from seaspike.clutter.doppler.spectrum import BANDS, PROBES, Layout, Model
from seaspike.kernels.compiling import Floats, Real, inner_kernel, kernel
from seaspike.kernels.logarithm import exp, log

PRIOR_STIFFNESS = 4.0  # holds the weights to a plain mean of the bands, until samples outweigh it
FADING = 12.0  # the penalty for each sample, on the squared weight of a band of one bin
WEAK_LINE = float32(4.5)  # the excess of a line that is just detected in a spiky bin
SMALL_LEAK = 0.25  # a band that its side lobes lift by this much loses about half its weight


@kernel
def fit_weights(layout: Layout, products: Floats, levels: Floats, model: Model) -> None:
    """Write the model's ``weights`` and ``margin``, given (zones, bins) of level.

    It is least squares, with three penalties. One draws the weights to a plain mean while samples
    are few. One draws them to zero for bands that a line's side lobes reach, where a target would
    be predicted from itself. And one holds back narrow bands, whose deep fades lift the residual's
    tail by far more than they add to its variance.
    """
    equations, bands_in_use = np.empty((BANDS, BANDS + 1)), 0
    for band in range(BANDS):
        bands_in_use += _width(layout, band) > 0
    for zone in range(len(levels)):
        for group in range(products.shape[1]):
            sums, k = products[zone, group], group * layout.group_bins + layout.group_bins // 2
            flank_leak = 0.0
            for band in range(BANDS):
                width, leak = _width(layout, band), _leak(layout, levels[zone], k, band)
                for other in range(BANDS + 1):
                    equations[band, other] = sums[max(band, other), min(band, other)]
                leaking = (sums[-1, -1] + PRIOR_STIFFNESS) * (leak / SMALL_LEAK) ** 2
                equations[band, band] += max(width, 1) ** 2 * (PRIOR_STIFFNESS + leaking)
                equations[band, band] += FADING * sums[-1, -1] / max(width, 1) ** 2
                equations[band, BANDS] += PRIOR_STIFFNESS * width / max(bands_in_use, 1)
                if BANDS // 2 - 1 <= band <= BANDS // 2:
                    flank_leak = max(flank_leak, leak)
            model.margin[zone, group] = layout.flank_margin + flank_leak
            _solve(equations)
            # A band's sum is the difference of a running sum at its two edges.
            weights = model.weights[zone, group]
            for band in range(BANDS):
                weights[first_edge(band)] -= equations[band, BANDS]
                weights[first_edge(band) + 1] += equations[band, BANDS]


@inner_kernel
def first_edge(band: int) -> int:
    """Of the layout's ``edges``, which leave a gap in the middle for the line itself."""
    return band + (band >= BANDS // 2)


@inner_kernel
def _width(layout: Layout, band: int) -> int:
    return layout.edges[first_edge(band) + 1] - layout.edges[first_edge(band)]


@inner_kernel
def _leak(layout: Layout, level: Floats, k: int, band: int) -> float:
    """How far the side lobes of a weak line in bin k lift this band's mean."""
    lift = 0.0
    for probe in range(PROBES):
        lobe = level[k] + WEAK_LINE + layout.side_lobes[band, probe]
        over = lobe - level[(k + layout.probes[band, probe]) & (len(level) - 1)]
        lift += np.float64(log(float32(1) + exp(min(max(over, float32(-80)), float32(80)))))
    return lift / PROBES


@inner_kernel
def _solve(equations: Real) -> None:
    """Leave the solution in the last column. The matrix is positive definite: no rows need swap."""
    for pivot in range(BANDS):
        for column in range(BANDS, pivot, -1):
            equations[pivot, column] /= equations[pivot, pivot]
            for other in range(BANDS):
                if other != pivot:
                    equations[other, column] -= equations[other, pivot] * equations[pivot, column]
