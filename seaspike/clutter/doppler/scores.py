"""The Doppler test itself, a tile at a time. The terms are those of ``spectrum.py``."""

from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.doppler.land import keep_to_movers
from seaspike.clutter.doppler.lines import choose_lines, measure_lines
from seaspike.clutter.doppler.spectrum import BANDS, Layout, Model, Sums
from seaspike.clutter.doppler.sums import add_levels, add_products, add_residuals
from seaspike.clutter.doppler.targets import Targets, find_targets
from seaspike.kernels.compiling import Floats, inner_kernel, kernel
from seaspike.kernels.tiles import TILE, new_tile, row, set_row
from seaspike.kernels.vectors import count, larger, smaller, zeros
from seaspike.pulses.doppler_bank import Bank, Samples, log_spectra

NOTHING, LEVELS_AND_TAILS, EVERYTHING = range(3)  # what is learned from a dwell

MOST_PREDICTED = 3.5  # of the excess: a strong target's side lobes would predict any amount
ORDINARY_FLANK = 1.2  # the most excess beside a lone line
CELLS_FROM_MIDDLE = np.arange(TILE, dtype=float32) - float32((TILE - 1) / 2)


@kernel
def score_dwells(
    dwells: Samples,
    land: NDArray[np.uint32],
    offset: complex,
    gain: float,
    bank: Bank,
    layout: Layout,
    model: Model,
    targets: Targets,
    learning: NDArray[np.uint8],
    sums: Sums,
    lines: Floats,
) -> None:
    """Write the (dwells, 4, cells) ``lines``, and add to ``sums`` as ``learning`` says for each.

    ``land`` is (dwells, tiles), with a bit for each cell. Nothing is learned there, and it is
    blanked but for the cells in which something moves.
    """
    bins, log_gain = len(bank.rows), float32(2 * np.log(gain))
    logs, residuals = new_tile(bins), new_tile(bins)
    running, spare = new_tile(2 * bins + 1), new_tile(int(np.intp(BANDS + 1)))
    for index in range(len(dwells)):
        dwell, line = dwells[index], lines[index]
        for tile in range(len(layout.zone)):
            log_spectra(bank, dwell, tile * TILE, offset, gain, logs, residuals)
            _excess(model, tile, logs, residuals, running)
            lone = _residuals(layout, model, tile, logs, running, residuals)
            ashore = int(np.int64(land[index, tile]))
            if ashore:
                keep_to_movers(layout, ashore, logs, residuals)
            choose_lines(layout, model, tile, targets.clear, logs, residuals, spare)
            blanked = ashore & (row(spare, 0) <= targets.clear)
            live = measure_lines(layout, model, tile, dwell, blanked, logs, log_gain, spare, line)
            water = live & ~ashore
            sea = water & ~lone & ~find_targets(targets, layout, model, tile, logs, spare)
            if learning[index] >= LEVELS_AND_TAILS:
                # What fills most of a tile may be a new sea, such as rain: the median decides.
                add_levels(sums, tile, sea if 2 * count(sea) > count(water) else water, logs)
                add_residuals(sums, layout, tile, sea, residuals)
            if learning[index] == EVERYTHING:
                add_products(sums, layout, tile, sea, running, spare)


@inner_kernel
def _excess(model: Model, tile: int, logs: Floats, out: Floats, running: Floats) -> None:
    """Row r of ``running`` sums the excess of the bins before r - bins / 2, round the circle."""
    bins, ramp = len(logs), row(CELLS_FROM_MIDDLE, 0)
    levels, slopes = model.level[tile], model.slope[tile]
    for k in range(bins):
        set_row(out, k, row(logs, k) - (ramp * slopes[k] + levels[k]))
    summed = zeros()
    for r in range(len(running)):
        set_row(running, r, summed)
        summed = summed + row(out, (r + bins // 2) & (bins - 1))


@inner_kernel
def _quietest_quarter(logs: Floats) -> Any:
    quarter = len(logs) // 4
    least = zeros() + np.inf
    for start in range(0, len(logs), quarter):
        summed = row(logs, start)
        for k in range(start + 1, start + quarter):
            summed = summed + row(logs, k)
        least = smaller(least, summed)
    return least * (1 / quarter)


@inner_kernel
def _residuals(
    layout: Layout, model: Model, tile: int, logs: Floats, running: Floats, values: Floats
) -> int:
    """Turn ``values`` from excess to residual. Return a bit for each cell with a lone line.

    Least squares learns nothing from rare events, so two rules cover those. A bin is measured from
    its higher flank if that is well raised: a breaking wave makes a hump where there was only
    noise. And it is measured from the cell's quietest quarter, if even that is raised: another
    radar's pulse lifts all bins alike.

    A lone line has ordinary flanks, which a wave has not. That gives away a target that is in a
    new cell every dwell.
    """
    zone, middle, edges, lone = layout.zone[tile], len(logs) // 2, layout.edges, 0
    left, right, per_bin = edges[BANDS // 2], edges[BANDS // 2 + 1], 1 / max(layout.flank_bins, 1)
    floor, ceiling = _quietest_quarter(logs) - layout.quarter_margin, model.ceiling[tile]
    for group in range(model.lone.shape[1]):
        weights, lone_residual = model.weights[zone, group], model.lone[zone, group]
        for k in range(group * layout.group_bins, (group + 1) * layout.group_bins):
            at, power, excess = k + middle, row(logs, k), row(values, k)
            residual = excess
            for edge in range(BANDS + 2):
                residual = residual - row(running, at + edges[edge]) * weights[edge]
            residual = larger(residual, excess - MOST_PREDICTED)
            below = row(running, at + left) - row(running, at + left - layout.flank_bins)
            above = row(running, at + right + layout.flank_bins) - row(running, at + right)
            flank = larger(below, above) * per_bin
            over_hump = larger(excess - flank + model.margin[zone, group], power - ceiling)
            residual = smaller(smaller(residual, over_hump), power - floor)
            set_row(values, k, residual)
            lone |= (residual > lone_residual) & (flank < ORDINARY_FLANK)
    return lone
