"""Telling targets from sea spikes, so that only the sea's spectrum is learned.

A target's line is narrow, and it either stands very high or stays for longer than a spike does.
"""

from typing import NamedTuple

from seaspike.clutter.doppler.spectrum import BANDS, Layout, Model
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.tiles import TILE, row
from seaspike.kernels.vectors import larger, load, lowest, only, store

OFTEN = 0.25  # a presence that clutter seldom reaches
RAISED_FLANK, HUMP_DEPTH = 1.5, 4.0  # a hump's least excess there, and greatest fall from its top


class Targets(NamedTuple):
    """How targets are known, so that they can be kept out of what is learned."""

    presence: Floats  # the share of recent dwells in which cell i - 1 was over ``likely``
    fade: float  # of the presence, in each dwell
    likely: float  # a height
    clear: float  # a height at which a bin may be the one that gives the Doppler
    certain: float  # a height at which one dwell is enough


@inner_kernel
def find_targets(
    targets: Targets, layout: Layout, model: Model, tile: int, logs: Floats, highest: Floats
) -> int:
    """A bit for each of a tile's cells that holds a target, or that one may move to next.

    The rows of ``highest`` are each line's height and bin. This also updates the presence.
    """
    height, first = row(highest, 0), tile * TILE
    likely = height > targets.likely
    narrow = likely & ~_humps(layout, model.level[tile], logs, highest[1], likely)
    presence = load(targets.presence, first + 1, 0)
    beside = larger(load(targets.presence, first, 0), load(targets.presence, first + 2, 0))
    now = only(presence * 0 + (1 - targets.fade), narrow)
    store(targets.presence, first + 1, presence * targets.fade + now)
    return int((narrow & (height > targets.certain)) | (larger(presence, beside) > OFTEN))


@inner_kernel
def _humps(layout: Layout, level: Floats, logs: Floats, line_bins: Floats, cells: int) -> int:
    """Those of these cells with a flank that is raised, and about as powerful as the line.

    A breaking wave has one. A target's side lobes may raise a flank, but lie far under its line.
    """
    far, last, humps = layout.edges[BANDS // 2 + 1] + layout.flank_bins - 1, len(logs) - 1, 0
    while cells and layout.flank_bins:
        cell, cells = lowest(cells), cells & (cells - 1)
        k = int(line_bins[cell]) & last
        for side in range(-1, 2, 2):
            a, b = (k + side * far) & last, (k + side * (far - 1)) & last
            flank = (logs[a, cell] + logs[b, cell]) / 2
            is_raised = flank > (level[a] + level[b]) / 2 + RAISED_FLANK
            humps |= (is_raised and flank > logs[k, cell] - HUMP_DEPTH) << cell
    return humps
