"""The clutter map's first look at dwells: each tile's amplitude, and how rough the sea is."""

import numpy as np
from numpy import float32

from seaspike.kernels import vectors
from seaspike.kernels.compiling import Floats, Indices, inner_kernel, lean_kernel
from seaspike.kernels.logarithm import log
from seaspike.kernels.vectors import ALL, WIDTH

SILENCE = 1e-9  # the least amplitude of a tile, over its row's mean
WILD = 1 / 8  # a tile with this share of its row's total has no say in that mean
LEAST_MEAN = float(np.finfo(float32).smallest_normal)  # of a row that is not taken as blanked
ROUGHNESS_TILES = 64  # of a row


@lean_kernel
def survey(
    amplitude: Floats, edges: Indices, out: Floats, every: int, first: int, stop: int
) -> tuple[int, float, int]:
    """Fill in log2 of these rows' tiles' mean amplitudes, which are steadier than their powers.

    A tile that is mostly blanked is NaN. Returns the number of rows that have any other. Then
    come the total roughness of some tiles, from one row in ``every``, and their number.
    """
    live_rows, rough, sampled = 0, 0.0, 0
    for row in range(first, stop):
        _tile_sums(amplitude[row], edges, out[row])
        if every and row % every == 0:
            more, tiles = _roughness(amplitude[row], edges, out[row])
            rough, sampled = rough + more, sampled + tiles
        live_rows += _log_means(edges, out[row])
    return live_rows, rough, sampled


@inner_kernel
def _tile_sums(amplitude: Floats, edges: Indices, out: Floats) -> None:
    """A few blanked cells count as the mean of the others."""
    start, ends = edges[0], edges[1:]
    for tile in range(len(out)):  # none is as long as a vector
        width = ends[tile] - start
        cells = vectors.only(vectors.load(amplitude, start, 0), (1 << width) - 1)
        summed = vectors.total(cells)
        if summed != summed:
            live = width - WIDTH + vectors.count(cells >= 0)
            if 2 * live >= width:
                summed = vectors.total(vectors.filled(cells, 0)) * float32(width) / float32(live)
        out[tile], start = summed, start + width


@inner_kernel
def _log_means(edges: Indices, tiles: Floats) -> bool:
    """From sums to log2 of means, keeping NaN; false if that is all there is."""
    sums, ends = vectors.zeros(), edges[1:]
    for at in range(0, len(tiles), WIDTH):
        sums = sums + vectors.larger(vectors.load(tiles, at, 0), 0)
    total = vectors.total(sums)
    if not LEAST_MEAN * edges[-1] < total < np.inf:
        tiles[:] = np.nan
        return False
    sums = vectors.zeros()
    for at in range(0, len(tiles), WIDTH):
        some = vectors.load(tiles, at, 0)
        sums = sums + vectors.only(some, some < total * WILD)
    least = (vectors.total(sums) or total) * float32(SILENCE) / float32(edges[-1])
    for tile in range(len(tiles)):
        mean = tiles[tile] / float32(np.int32(ends[tile] - edges[tile])) + least
        tiles[tile] = log(mean) * float32(1 / np.log(2)) if mean > 0 else float32(np.nan)
    return True


@inner_kernel
def _roughness(amplitude: Floats, edges: Indices, sums: Floats) -> tuple[float, int]:
    """A tile's is how far its amplitudes fall short of their mean, on average, over that mean.

    It is 0.2 in noise and grows with spikiness. Neither the level nor a few targets move it.
    """
    short, sampled = vectors.zeros(), 0
    for tile in range(0, len(sums), -(-len(sums) // ROUGHNESS_TILES)):
        width = edges[tile + 1] - edges[tile]
        shares = vectors.load(amplitude, edges[tile], 0) * (float32(1) / sums[tile])
        under = vectors.only(shares - float32(1) / float32(width), (1 << width) - 1)
        if (under > -1) == ALL:  # neither blanked nor silent
            short, sampled = short - vectors.smaller(under, 0), sampled + 1
    return float(vectors.total(short)), sampled
