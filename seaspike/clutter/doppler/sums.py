"""Add a tile's cells to the sums that the sea's spectrum is fitted to.

``cells`` has a bit for each cell of the tile that is to count.
"""

import numpy as np
from numpy import float32

from seaspike.clutter.doppler.spectrum import (
    BANDS,
    LOWEST_RESIDUAL,
    RESIDUAL_STEP,
    RESIDUAL_STEPS,
    Layout,
    Sums,
)
from seaspike.clutter.doppler.weights import first_edge
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.tiles import TILE, row, set_row
from seaspike.kernels.vectors import count, only, total


@inner_kernel
def add_levels(sums: Sums, tile: int, cells: int, logs: Floats) -> None:
    sums.cells[tile] += count(cells)
    for k in range(len(logs)):
        sums.logs[tile, k] += total(only(row(logs, k), cells))


@inner_kernel
def add_residuals(sums: Sums, layout: Layout, tile: int, cells: int, residuals: Floats) -> None:
    """Spoils ``residuals``."""
    histograms, steps = sums.residuals[layout.zone[tile]], residuals.view(np.uint32)
    values = steps.flat
    for j in range(steps.size):
        residual = np.uint32(values[j]).view(float32)
        step = np.int32((residual - float32(LOWEST_RESIDUAL)) * float32(1 / RESIDUAL_STEP))
        values[j] = min(max(step, np.int32(0)), np.int32(RESIDUAL_STEPS - 1))
    # With groups innermost, no count waits for the one before it to be stored.
    for cell in range(TILE):
        for member in range(layout.group_bins if cells >> cell & 1 else 0):
            for group in range(len(histograms)):
                k = np.uintp(group * layout.group_bins + member)
                histograms[group, steps[k, cell]] += float32(1)


@inner_kernel
def add_products(
    sums: Sums, layout: Layout, tile: int, cells: int, running: Floats, bands: Floats
) -> None:
    """``running`` is the running sum of the excess, and ``bands`` is working space."""
    bins = len(running) // 2
    for k in range(bins):
        at, products = k + bins // 2, sums.products[layout.zone[tile], k // layout.group_bins]
        products[BANDS + 1, BANDS + 1] += count(cells)
        for band in range(BANDS + 1):  # the last is the bin itself
            edge = first_edge(band)
            start, end = (layout.edges[edge], layout.edges[edge + 1]) if band < BANDS else (0, 1)
            summed = only(row(running, at + end) - row(running, at + start), cells)
            set_row(bands, band, summed)
            for other in range(band + 1):
                products[band, other] += total(summed * row(bands, other))
