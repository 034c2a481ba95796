"""Histograms of normalised clutter, zone by zone, and what is read from them.

Each zone has three: of a cell's POWER, of its RATIO to a capped mean of its reference window,
and of that mean's square, its LEVEL. Tiles that hold an object are counted apart from the sea, and
those of a ship not at all. Bins are the top bits of a float32, four to an octave.
"""

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from seaspike.cfar import live
from seaspike.cfar.sums import Totals, accumulate, halves, interior, interior_halves
from seaspike.cfar.window import CA, Window, shrunk
from seaspike.clutter.grid import SHIP
from seaspike.kernels.compiling import Floats, Indices, inner_kernel, kernel
from seaspike.kernels.logarithm import log

Integers = NDArray[int32]

POWER, RATIO, LEVEL = range(3)
BINS = 96
FIRST_BIN = int(float32(2.0**-10).view(int32)) >> 21
EDGES = ((FIRST_BIN + np.arange(BINS + 1, dtype=int32)) << 21).view(float32)
LOG_EDGES = np.log(EDGES)
MIDDLES = np.sqrt(EDGES[1:] * EDGES[:-1])

CAP, STEPS = 16, 4096  # of a power in a window's mean, and the steps in each unit of it
CENSOR = 50  # times the mean: stronger cells are no part of a zone's mean power
FEWEST = 32  # a zone with fewer cells of sea borrows the whole frame's

TAILS = np.array([0.85, 0.7, 0.5, 0.33, 0.2, 0.11, 0.06, 0.03, 0.015, 7e-3, 3e-3, 1e-3, 3e-4, 1e-4])
LEVEL_TAILS = np.array([0.995, 0.97, 0.8, 0.5, 0.2, 0.03, 0.005])
SUMMARY = 4 * len(TAILS) + 2 * len(LEVEL_TAILS) + 3


@kernel
def count_cells(
    power: Floats,
    kinds: NDArray[np.uint8],
    tile_edges: Indices,
    zone_edges: Indices,
    window_size: int,
    guard: int,
    kept: float,
    out: Floats,
) -> None:
    """Add normalised powers to histograms of (zones, SEA or OBJECT, POWER or RATIO or LEVEL, BINS).

    They first fade by ``kept``. ``kinds`` says what each row's tiles hold. ``power`` is used up.
    """
    cells = power.shape[1]
    lists, counts = np.empty((7, cells + 2), int32), np.zeros(out.shape, int32)
    bins, runs, totals, edges = lists[:3], lists[3:5], lists[5], lists[6, : len(tile_edges)]
    for row in range(len(power)):
        count = live.find_runs(power[row], runs)
        size = runs[live.POINT, count]
        window = shrunk(Window(CA, window_size, guard, 0.0, 0, 0), size)
        if window.size < 2:
            continue
        live.close_up(power[row], runs, count)
        for j in range(len(edges)):
            edge = tile_edges[j]
            edges[j] = edge if size == cells else live.points_before(runs, count, edge)
        _bin(window, power[row, :size], edges, totals[: size + 1], bins)
        _count(bins, kinds[row], edges, zone_edges, counts)
    total, added = out.reshape(-1), counts.reshape(-1)
    for j in range(len(total)):
        total[j] = total[j] * float32(kept) + float32(added[j])


@inner_kernel
def _bin_of(value: float32) -> int32:
    index = int32(int32(float32(value).view(int32) >> 21) - FIRST_BIN)
    return min(max(index, int32(0)), int32(BINS - 1))


@inner_kernel
def _level(window: Window, first: int32, second: int32) -> float32:
    return float32(int32(first + second + 1)) * float32(1 / (STEPS * window.size))


@inner_kernel
def _bin(window: Window, power: Floats, edges: Integers, totals: Totals, bins: Integers) -> None:
    """Give each cell its POWER and RATIO bins, and each tile its LEVEL, which hardly varies."""
    for j in range(len(power)):
        totals[j] = int32((power[j] if power[j] < CAP else float32(CAP)) * float32(STEPS))
        bins[POWER, j] = _bin_of(power[j])
    accumulate(totals)
    start, stop = interior(window, totals)
    inside, ratios = power[start:stop], bins[RATIO, start:stop]
    for j in range(len(inside)):
        ratios[j] = _bin_of(inside[j] / _level(window, *interior_halves(window, totals, j)))
    for first, end in (0, start), (stop, len(power)):
        for cell in range(first, end):
            bins[RATIO, cell] = _bin_of(power[cell] / _level(window, *halves(window, totals, cell)))
    for tile in range(len(edges) - 1):
        middle = min((edges[tile] + edges[tile + 1]) // 2, len(power) - 1)
        if start <= middle < stop:
            level = _level(window, *interior_halves(window, totals, middle - start))
        else:
            level = _level(window, *halves(window, totals, middle))
        bins[LEVEL, tile] = _bin_of(level * level)


@inner_kernel
def _count(
    bins: Integers, kinds: NDArray[np.uint8], edges: Integers, zone_edges: Indices, counts: Integers
) -> None:
    for zone in range(len(counts)):
        for tile in range(np.uintp(zone_edges[zone]), np.uintp(zone_edges[zone + 1])):
            if kinds[tile] != SHIP:
                out, start, stop = counts[zone, kinds[tile]], edges[tile], edges[tile + np.uintp(1)]
                for j in range(np.uintp(start), np.uintp(stop)):
                    out[POWER, np.uint32(bins[POWER, j])] += 1
                    out[RATIO, np.uint32(bins[RATIO, j])] += 1
                out[LEVEL, np.uint32(bins[LEVEL, tile])] += stop - start


@kernel
def summarise(histograms: Floats) -> Floats:
    """A row of SUMMARY numbers for each zone, and a last row for the whole frame.

    They are the log mean power, the log count of sea cells, the share of cells in objects, and
    log quantiles: of the sea alone, then of sea and objects together.
    """
    zones = len(histograms)
    whole, both = np.zeros((2, 3, BINS), float32), np.empty((3, BINS), float32)
    for zone in range(zones):
        _add(whole.reshape(-1), histograms[zone].reshape(-1), whole.reshape(-1))
    out, work = np.empty((zones + 1, SUMMARY), float32), np.empty((3, SUMMARY), float32)
    for zone in range(zones + 1):
        counts = whole
        if zone < zones and _total(histograms[zone, 0, POWER]) >= FEWEST:
            counts = histograms[zone]
        _add(counts[0].reshape(-1), counts[1].reshape(-1), both.reshape(-1))
        sea = counts[0] if _total(counts[0, POWER]) > 0 else both
        row, log_unit = out[zone], np.log(_censored_mean(sea[POWER]))
        row[0], row[1] = log_unit, np.log(_total(sea[POWER]) + 1)
        row[2] = np.sqrt(_total(counts[1, POWER]) / (_total(both[POWER]) + 1))
        at = 3
        for part in sea, both:
            if at > 3 and row[2] == 0:  # with no objects, they are the same
                break
            for kind in range(3):
                tails = LEVEL_TAILS if kind == LEVEL else TAILS
                less = 0.0 if kind == RATIO else log_unit * (2 if kind == LEVEL else 1)
                _quantiles(part[kind], tails, less, row, at, work)
                at += len(tails)
        _within_bins(row, at, work)
        for j in range(at, SUMMARY):
            row[j] = row[j - at + 3]
    return out


@inner_kernel
def _add(first: Floats, second: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = first[j] + second[j]


@inner_kernel
def _total(counts: Floats) -> float:
    total = float32(0)
    for j in range(BINS):
        total += counts[j]
    return float(total)


@inner_kernel
def _censored_mean(counts: Floats) -> float:
    """Take in cells from the weakest up, until the next is CENSOR times the mean so far."""
    half, cells, power = _total(counts) / 2, 1e-9, 1e-9
    for j in range(BINS):
        share, limit = 1.0, CENSOR * max(power, 0.1 * cells)  # times the cells
        if cells > half and limit < EDGES[j + 1] * cells:
            share = (limit / cells - EDGES[j]) / (EDGES[j + 1] - EDGES[j])
            if share <= 0:
                break
        cells += share * counts[j]
        power += share * counts[j] * MIDDLES[j]
    return power / cells


@inner_kernel
def _quantiles(
    counts: Floats, tails: Floats, less: float, out: Floats, at: int, work: Floats
) -> None:
    """The log values exceeded with these falling chances, out to the second strongest cell.

    The strongest may be the very cell under test, which must not raise its own threshold.
    Each is the foot of its bin, until ``_within_bins`` has read ``work``.
    """
    total, j, beyond = _total(counts), BINS - 1, 0.0
    for i in range(len(tails) - 1, -1, -1):
        wanted = max(tails[i] * total, min(1.5, total / 2))
        while j and beyond + counts[j] < wanted:
            beyond += counts[j]
            j -= 1
        within = beyond + counts[j] + 0.3  # which keeps the last bin finite
        out[at + i], work[0, at + i] = LOG_EDGES[j] - less, LOG_EDGES[j + 1] - LOG_EDGES[j]
        work[1, at + i], work[2, at + i] = within / (wanted + 0.3), within / (beyond + 0.3)


@inner_kernel
def _within_bins(quantiles: Floats, stop: int, work: Floats) -> None:
    """The survival function is nearly straight on a log scale."""
    for j in range(3, stop):
        share = log(work[1, j]) / (log(work[2, j]) + float32(1e-9))
        quantiles[j] += work[0, j] * (
            float32(0) if share < 0 else float32(1) if share > 1 else share
        )
