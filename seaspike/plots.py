"""Plots: detections that touch, merged."""

import numpy as np

from seaspike.kernels.compiling import Indices, Real, kernel


@kernel
def _root(parent: Indices, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@kernel
def _merge(
    frame: Indices, cell: Indices, power: Real, hop: int, centroids: Real, extents: Indices
) -> int:
    size = len(cell)
    parent = np.empty(size, np.intp)
    above = 0  # the first detection that is not before (frame - hop, cell - 1)
    for i in range(size):
        parent[i] = i
        if i and frame[i - 1] == frame[i] and cell[i - 1] == cell[i] - 1:
            parent[i] = _root(parent, i - 1)
        while (frame[above], cell[above]) < (frame[i] - hop, cell[i] - 1):
            above += 1
        j = above
        while frame[j] == frame[i] - hop and cell[j] <= cell[i] + 1:
            a, b = _root(parent, i), _root(parent, j)
            parent[max(a, b)] = min(a, b)
            j += 1

    column, weight = np.empty(size, np.intp), np.empty(size)
    plots = 0
    for i in range(size):
        if parent[i] == i:
            p = column[i] = plots
            plots += 1
            weight[p] = centroids[0, p] = centroids[1, p] = 0.0
            extents[0, p], extents[2, p], extents[3, p] = frame[i], cell[i], cell[i]
            extents[4, p], extents[5, p] = 0, i
        p = column[_root(parent, i)]
        weight[p] += power[i]
        centroids[0, p] += (frame[i] - centroids[0, p]) * (power[i] / weight[p])
        centroids[1, p] += (cell[i] - centroids[1, p]) * (power[i] / weight[p])
        extents[5, p] = i if power[i] > power[extents[5, p]] else extents[5, p]
        extents[1, p] = frame[i]
        extents[2, p], extents[3, p] = min(extents[2, p], cell[i]), max(extents[3, p], cell[i])
        extents[4, p] += 1
    return plots


def merge_touching(frame: Indices, cell: Indices, power: Real, hop: int) -> tuple[Real, Indices]:
    """Group detections, sorted by frame and cell, that touch along either axis or a diagonal.

    Frames touch when they are ``hop`` apart. Returns a column a plot, in order of first detection:
    its centroid's (frame, cell), and (first frame, last frame, first cell, last cell, hits, the
    index of its strongest detection).
    """
    centroids, extents = np.empty((2, len(cell))), np.empty((6, len(cell)), np.intp)
    plots = _merge(frame, cell, power, hop, centroids, extents)
    return centroids[:, :plots], extents[:, :plots]


def merge_across_north(
    frame: Indices, cell: Indices, power: Real, hop: int, frames: int
) -> tuple[Real, Indices]:
    """``merge_touching`` for a whole scan, whose last dwell touches its first.

    Of two scans end to end, it keeps the plots that begin in the first, after its first dwell.
    """
    first, turn = frame[0] % hop, frames - frames % hop
    twice = np.concatenate([frame, frame + turn]) - first, np.tile(cell, 2), np.tile(power, 2)
    centroids, extents = merge_touching(*twice, hop)
    if (extents[1] - extents[0] >= turn).any():  # a ring has no beginning
        return merge_touching(frame, cell, power, hop)
    kept = np.flatnonzero((extents[0] > 0) & (extents[0] <= turn))
    kept = kept[np.argsort(extents[0, kept] % turn, kind="stable")]
    centroids, extents = centroids[:, kept], extents[:, kept]
    centroids[0] = centroids[0] % turn + first
    extents[:2] = extents[:2] % turn + first
    extents[5] %= len(cell)
    return centroids, extents
