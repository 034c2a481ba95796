"""The sea's Doppler spectrum along range, and how far each bin strays from it.

All of it is in natural logs of power. For bin k of one cell in one dwell:

    excess[k]   = log power[k] - level[tile, k]
    residual[k] = excess[k] - sum over bands b of weight[zone, k, b] * (sum of excess in band b)
    height[k]   = (residual[k] - origin[zone, k]) / spread[zone, k]

The bands are three on each side of k, beyond the width of a steady echo's line. A sea spike lifts
a broad stretch of the spectrum, so they predict it, and a narrow line stands out from them. The
weights come from least squares. They go to zero where a bin holds only noise, so nothing is lost
there, and they follow the sea's skirts, which widen as a wave breaks.

``origin`` and ``spread`` fit a Weibull law to the counted tail of the residual, so that exp(height)
is a unit exponential in every bin, and each keeps to its share of the false alarms. They are meant
to be right at the rate that was asked for: ``tails.py`` says what is allowed for there.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, Indices
from seaspike.kernels.tiles import TILE
from seaspike.pulses.doppler_bank import filter_bank

BANDS, PROBES = 6, 3
MOST_GROUPS = 64  # of neighbouring bins, which share their weights and their tail
MOST_ZONES = 16
LOWEST_RESIDUAL, RESIDUAL_STEP, RESIDUAL_STEPS = -1.0, 0.25, 48  # of the tail's histogram


class Layout(NamedTuple):
    """How a dwell's cells and bins are divided."""

    zone: Indices  # (tiles,): zones widen with range, as the sea changes more slowly there
    cells: int
    group_bins: int
    edges: tuple[int, ...]  # of the bands, in bins from k; the middle gap is the line's own
    probes: Indices  # (BANDS, PROBES): bins from k, spread evenly over each band
    side_lobes: Floats  # (BANDS, PROBES): the log power that a line at k has there
    flank_bins: int  # next to the line, on each side
    flank_margin: float  # chance seldom lifts the mean of a flank by this much
    quarter_margin: float  # half the deviation of the mean of a quarter of the bins


class Model(NamedTuple):
    level: Floats  # (tiles, bins), at the tile's middle
    slope: Floats  # (tiles, bins), from one cell to the next
    ceiling: Floats  # (tiles,): no breaking wave is expected to be stronger
    weights: Floats  # (zones, groups, BANDS + 2), of the running sum of excess at each edge
    margin: Floats  # (zones, groups): the most that chance and side lobes lift a flank by
    origin: Floats  # (zones, groups)
    spread: Floats  # (zones, groups)
    lone: Floats  # (zones, groups): a residual that the body of the law does not lead to
    first_shift: Floats  # (zones,): of the log threshold, until a stream has counted its scores


class Sums(NamedTuple):
    """What has been seen, with targets left out. Sums add, and fade by a factor."""

    cells: Floats  # (tiles,)
    logs: Floats  # (tiles, bins)
    products: Floats  # (zones, groups, BANDS + 2, BANDS + 2): bands, bin and 1; the lower half
    residuals: Floats  # (zones, groups, RESIDUAL_STEPS), a histogram


@lru_cache(maxsize=16)
def lay_out(pulses: int, cells: int) -> Layout:
    bank = filter_bank(pulses)
    bins, tiles = bank.bins, -(-cells // TILE)
    zones = np.clip(round((cells / 96) ** 0.5), 1, MOST_ZONES)
    zone = (zones * ((np.arange(tiles) + 0.5) / tiles) ** (2 / 3)).astype(np.intp)
    line = min(round(2 * bins / pulses), bins // 2)  # half the width of the taper's main lobe
    reach = np.rint(np.geomspace(line, bins // 2, BANDS // 2 + 1)).astype(int)
    flank = min(max(2, bins // 16 - line), bins // 2 - line)
    edges = np.r_[-reach[::-1], reach + 1]
    probes = np.array([np.linspace(a, b, 2 * PROBES + 1)[1::2] for a, b in pairwise(edges)])
    probes = np.floor(np.delete(probes, BANDS // 2, axis=0)).astype(np.intp)
    # The taper's response, averaged over the places between two bins that a line may take.
    response = np.abs(np.fft.fft(bank.taper, 4 * bins)) ** 2
    side_lobes = np.mean([response[4 * probes + step] for step in range(-2, 3)], axis=0)
    return Layout(
        zone,
        cells,
        max(1, bins // MOST_GROUPS),
        tuple(edges.tolist()),
        probes,
        np.log(side_lobes + 1e-20, dtype=float32),
        flank,
        1.75 * _deviation(flank) if flank else np.inf,
        0.5 * _deviation(pulses / 4) if pulses >= 8 else np.inf,
    )


def _deviation(bins: float) -> float:
    """Of the mean log power of this many neighbouring bins of noise."""
    return float(1.6 / bins**0.5)


def empty_sums(layout: Layout, bins: int) -> Sums:
    tiles, groups = len(layout.zone), (layout.zone[-1] + 1, bins // layout.group_bins)
    shapes = tiles, (tiles, bins), (*groups, BANDS + 2, BANDS + 2), (*groups, RESIDUAL_STEPS)
    return Sums(*(np.zeros(shape, float32) for shape in shapes))
