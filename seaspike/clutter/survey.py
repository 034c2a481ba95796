"""The clutter map's first look at dwells: each tile's amplitude, and how rough the sea is."""

import numpy as np
from numpy import float32

from seaspike.kernels import vectors
from seaspike.kernels.compiling import Floats, Indices, inner_kernel, lean_kernel
from seaspike.kernels.logarithm import log
from seaspike.kernels.vectors import WIDTH

SILENCE = 1e-9  # the least amplitude of a tile, over its row's greatest
ROUGHNESS_TILES, ROUGHNESS_ROWS = 64, 8  # that are sampled


@lean_kernel
def survey(amplitude: Floats, edges: Indices, out: Floats, first: int, stop: int) -> int:
    """Fill in log2 of these rows' tiles' mean amplitudes; return how many rows have any.

    A tile that is mostly blanked is NaN. Amplitude is steadier than power in spiky clutter.
    """
    live_rows = 0
    for row in range(first, stop):
        _tile_means(amplitude[row], edges, out[row])
        live_rows += _log2(out[row])
    return live_rows


@inner_kernel
def _tile_means(amplitude: Floats, edges: Indices, out: Floats) -> None:
    for tile in range(len(out)):  # none is as long as a vector
        start, width = edges[tile], edges[tile + 1] - edges[tile]
        cells = vectors.only(vectors.load(amplitude, start, 0), (1 << width) - 1)
        summed, live = vectors.total(cells), width
        if summed != summed:
            summed, live = (
                vectors.total(vectors.filled(cells, 0)),
                width - WIDTH + vectors.count(cells >= 0),
            )
        out[tile] = summed / float32(live) if 2 * live >= width else np.nan


@inner_kernel
def _log2(means: Floats) -> bool:
    """In place, keeping NaN; false if that is all there is."""
    sums = vectors.zeros()
    for at in range(0, len(means), WIDTH):
        sums = sums + vectors.larger(vectors.load(means, at, 0), 0)
    total = vectors.total(sums)
    least = total * float32(SILENCE) / float32(len(means))
    for tile in range(len(means)):
        value = means[tile] + least
        means[tile] = log(value) * float32(1 / np.log(2)) if value > 0 else float32(np.nan)
    return bool(total > 0)


@lean_kernel
def roughness(amplitude: Floats, edges: Indices) -> tuple[float, int]:
    """How far amplitudes fall short of their tile's mean, on average; and the tiles sampled.

    It is 0.2 in noise and grows with spikiness. Neither the level nor a few targets move it.
    """
    short, sampled, tiles = vectors.zeros(), 0, len(edges) - 1
    for row in range(0, len(amplitude), -(-len(amplitude) // ROUGHNESS_ROWS)):
        for tile in range(0, tiles, -(-tiles // ROUGHNESS_TILES)):
            cells, width = (
                vectors.load(amplitude[row], edges[tile], 0),
                edges[tile + 1] - edges[tile],
            )
            own = (1 << width) - 1
            summed = vectors.total(vectors.only(cells, own))
            if summed > 0:
                shares = cells * (float32(1) / summed) - float32(1) / float32(width)
                short, sampled = short - vectors.only(vectors.smaller(shares, 0), own), sampled + 1
    return vectors.total(short) / max(sampled, 1), sampled
