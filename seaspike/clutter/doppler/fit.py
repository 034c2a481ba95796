"""Fit the model of the sea's spectrum to its sums. ``spectrum.py`` defines the terms."""

from typing import Any

import numpy as np
from numpy import float32

from seaspike.clutter.doppler.spectrum import BANDS, Layout, Model, Sums
from seaspike.clutter.doppler.tails import fit_tails
from seaspike.clutter.doppler.weights import fit_weights
from seaspike.kernels.compiling import Floats
from seaspike.kernels.tiles import TILE


def fit(layout: Layout, sums: Sums, pfa: float) -> Model:
    """A model whose tails are meant to be right at this false alarm rate."""
    level, (zones, groups, _) = _level(sums), sums.residuals.shape
    strongest = level.max(1)
    # 15 dB over the sea's strongest bin; less where there is little sea, and none in noise.
    ceiling = strongest + np.minimum(4 * (strongest - level.min(1)), 3.5)
    weights = np.zeros((zones, groups, BANDS + 2), float32)
    margin, origin, spread, lone = np.empty((4, zones, groups), float32)
    first_shift = np.empty(zones, float32)
    model = Model(level, _slope(level), ceiling, weights, margin, origin, spread, lone, first_shift)

    in_zone = layout.zone == np.arange(zones)[:, None]
    zone_level = (in_zone / in_zone.sum(1, keepdims=True)).astype(float32) @ level
    fit_weights(layout, sums.products, zone_level, model)
    group_level = zone_level.reshape(zones, groups, -1).mean(-1)
    over_noise = group_level - group_level.min(1, keepdims=True)
    fit_tails(sums.residuals, over_noise, layout.cells, pfa, model)
    return model


def has_stepped(model: Model, sums: Sums) -> bool:
    """Whether every bin has risen, or every bin fallen, over most of the range: a new gain."""
    seen = sums.cells > 0
    tiles = int(np.count_nonzero(seen))
    change = sums.logs[seen] / sums.cells[seen, None] - model.level[seen]
    step = 0.35 + 1.2 / max(tiles, 1) ** 0.5
    return bool(max((change.min(1) > step).sum(), (change.max(1) < -step).sum()) > tiles / 2)


def _level(sums: Sums) -> Floats:
    """The median of five tiles drops objects up to two long, and keeps a trend or an edge."""
    known = np.flatnonzero(sums.cells >= sums.cells.max() / 4)
    means = sums.logs[known] / np.maximum(sums.cells[known, None], 1e-9)
    nearest = np.rint(np.interp(np.arange(len(sums.cells)), known, np.arange(len(known))))
    a, b, c, d, e = means.take(nearest.astype(int) + np.arange(-2, 3)[:, None], 0, mode="clip")
    second = np.maximum(np.minimum(a, b), np.minimum(c, d))  # these two, in either order, are
    third = np.minimum(np.maximum(a, b), np.maximum(c, d))  # the middle pair of the first four
    return _median_of_three(second, third, e)


def _slope(level: Floats) -> Floats:
    """The gentler of the steps to either side, or none if they disagree: an edge is no trend."""
    if len(level) < 3:
        return np.zeros_like(level)
    steps = (level[1:] - level[:-1]) / TILE
    slope = _median_of_three(steps[:-1], steps[1:], 0)
    return slope.take(np.arange(len(level)) - 1, 0, mode="clip")


def _median_of_three(a: Floats, b: Floats, c: Any) -> Floats:
    median: Floats = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return median
