"""The threshold factors of anything but single pulses: from two percentiles, place by place.

Sums of pulses and log video follow no law that is known beforehand. Their 80th and
98th percentiles give a place's level and spread in any units, and the threshold lies a number of
spreads further on: at first as many as in noise, and then as many as the counted tail says.
"""

from functools import cache
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray

from seaspike.cfar.calibration import calibration
from seaspike.cfar.k_law import HIGHEST_SHAPE, LOWEST_SHAPE, survival
from seaspike.cfar.normalised import SLOPE, WEIGHT
from seaspike.cfar.window import fit_window, looks_further
from seaspike.clutter.factors import WEIGHTS
from seaspike.clutter.grid import SEA, Grid
from seaspike.clutter.law import LOG_FACTOR, UNIT, Law, rarity
from seaspike.clutter.levels import Sample
from seaspike.clutter.robust import middle
from seaspike.kernels.compiling import Floats, Indices, Real, inner_kernel, kernel
from seaspike.kernels.search import count_under
from seaspike.kernels.vectors import WIDTH, filled, load, store
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

BODY, TOP = 0.2, 0.02  # the shares of cells over the two percentiles
NOISE_SPREAD = rarity(TOP) - rarity(BODY)  # between their logs
PLACE_CELLS = 1500  # of a batch, that each pair of percentiles rests on
TARGET_SPREADS = 2.1  # over the lower percentile: a cell beyond is left out
FEWEST = 8

_RARE_BODY = rarity(BODY)
_AMPLITUDES = sqrt(-log(BODY)), sqrt(-log(TOP))  # of noise, at the two percentiles
_CELLS, _BODY, _SPREAD, _MEAN = range(4)


class Percentiles(Stateful):
    saved = ("places",)

    def __init__(self, grid: Grid, sectors: int) -> None:
        self.grid, self.cells = grid, grid.cells
        self.middles: Floats = (grid.tile_edges[1:] + grid.tile_edges[:-1] - 1).astype(
            np.float32
        ) / np.float32(2)
        # For each tile: the cells that it rests on, and the logs of its body, spread and mean.
        self.places = np.zeros((sectors, 4, len(self.middles)), np.float32)

    def learn(self, sector: int, sample: Sample, kept: float) -> None:
        count = min(max(sample.power.size // PLACE_CELLS, 1), len(self.middles))
        places, centres = _by_place(sample.power, sample.kinds, self.grid.tile_edges, count)
        places.sort()
        _add(_measure(places), centres, self.middles, kept, self.places[sector])

    def law(self, sector: int, settings: Settings, least_spread: float) -> Law:
        further, wanted = looks_further(settings), rarity(settings.pfa)
        cost = 0.0  # of the window, in noise: its level is unsteady, and for some not the mean
        if not further:
            factor = calibration(fit_window(settings, self.cells), settings.pfa)(1e6)
            cost = log(factor) - wanted
        places = self.places[sector]
        if len(self.places) > 2:
            after = (sector + 1) % len(self.places)
            places = _across_sectors(self.places[sector - 1], places, self.places[after])
        tiles = _law(places, wanted, cost, least_spread, WEIGHTS[0 if further else -1])
        sums = np.add.reduceat(places[_SPREAD], self.grid.zone_edges[:-1])
        shapes = np.interp(sums / self.grid.zone_tiles, *_k_spreads())
        return Law(tiles, np.full_like(shapes, settings.shape) if settings.shape else shapes)


@cache
def _k_spreads() -> tuple[Real, Real]:
    """The spreads of pure K clutter, rising, and its shapes."""
    shapes, logs = np.geomspace(HIGHEST_SHAPE, LOWEST_SHAPE, 24).tolist(), np.linspace(-9, 3, 40)
    ranks = [np.log(-np.log(survival(np.exp(logs), shape))) for shape in shapes]
    pairs = [np.interp([rarity(BODY), rarity(TOP)], rank, logs) for rank in ranks]
    return np.array([top - body for body, top in pairs]), np.array(shapes)


@kernel
def _by_place(
    power: Floats, kinds: NDArray[np.uint8], edges: Indices, count: int
) -> tuple[Floats, Floats]:
    """A row of the sea's powers for each of so many stretches of range, and their middles.

    Any other cell is infinite. ``power`` is used up.
    """
    (rows, cells), width = power.shape, power.shape[1] // count
    places, centres = np.empty((count, rows * width), np.float32), np.empty(count, np.float32)
    for row in range(rows):
        for tile in range(len(edges) - 1):
            if kinds[row, tile] != SEA:
                power[row, edges[tile] : edges[tile + 1]] = np.nan
        for place in range(count):
            start = place * (cells - width) // max(count - 1, 1)
            centres[place] = start + (width - 1) / 2
            for at in range(0, width, WIDTH):
                powers = filled(load(power[row], start + at, 0), np.inf)
                store(places[place, row * width : (row + 1) * width], at, powers)
    return places, centres


@kernel
def _measure(places: Floats) -> Floats:
    """Columns for rows of sorted powers.

    A target would stretch its own place's spread, so what to leave out is set by the middle one
    of three places' spreads.
    """
    count = len(places)
    out, spreads = np.empty((4, count), np.float32), np.empty(count, np.float32)
    for place in range(count):
        _percentiles(places[place, : count_under(places[place], np.inf)], out, place)
        spreads[place] = out[_SPREAD, place]
    for place in range(count):
        first = max(min(place - 1, count - 3), 0)
        usual = middle(
            spreads[first], spreads[min(first + 1, count - 1)], spreads[min(first + 2, count - 1)]
        )
        limit = np.exp(out[_BODY, place] + TARGET_SPREADS * (usual or spreads[place]))
        powers = places[place, : count_under(places[place], limit * 1.001)]
        _percentiles(powers, out, place)
        out[_MEAN, place] = np.log(_mean(powers) + 1e-30) if out[_CELLS, place] else 0
    return out


@inner_kernel
def _mean(powers: Floats) -> float:
    total = np.float32(0)
    for j in range(len(powers)):
        total += powers[j]
    return float(total) / len(powers)


@inner_kernel
def _percentiles(powers: Floats, out: Floats, place: int) -> None:
    count = len(powers)
    out[_CELLS, place] = out[_BODY, place] = out[_SPREAD, place] = 0
    if count >= FEWEST:
        body = np.log(powers[int((1 - BODY) * count)] + 1e-30)
        top = np.log(powers[int((1 - TOP) * count)] + 1e-30)
        out[_CELLS, place], out[_BODY, place], out[_SPREAD, place] = count, body, top - body


@kernel
def _add(new: Floats, centres: Floats, middles: Floats, kept: float, out: Floats) -> None:
    """Average new places into tiles. Each tile takes the two either side, by their cells."""
    place = 0
    for tile in range(len(middles)):
        while place + 2 < len(centres) and centres[place + 1] < middles[tile]:
            place += 1
        after = min(place + 1, len(centres) - 1)
        share = (middles[tile] - centres[place]) / max(centres[after] - centres[place], 1)
        share = min(max(share, 0.02), 0.98)
        old, a, b = out[_CELLS, tile] * kept, new[_CELLS, place], new[_CELLS, after]
        a, b = a * (1 - share), b * share
        out[_CELLS, tile] = total = old + a + b
        for row in range(1, 4 if total else 0):
            out[row, tile] = (
                old * out[row, tile] + a * new[row, place] + b * new[row, after]
            ) / total


@kernel
def _across_sectors(before: Floats, own: Floats, after: Floats) -> Floats:
    """The median of three sectors, which passes over a buoy in one and keeps an edge."""
    out = own.copy()
    for tile in range(own.shape[1]):
        if min(before[_CELLS, tile], own[_CELLS, tile], after[_CELLS, tile]) > 0:
            for row in range(1, 4):
                out[row, tile] = middle(before[row, tile], own[row, tile], after[row, tile])
    return out


@kernel
def _law(places: Floats, wanted: float, cost: float, least_spread: float, weight: float) -> Floats:
    out = np.empty((4, places.shape[1]), np.float32)
    spreads = (wanted - _RARE_BODY) / NOISE_SPREAD  # from the lower percentile, in noise
    # Sums of pulses are nearer a normal law than noise is, and their amplitude is what scales.
    rises = (np.exp(wanted / 2) - _AMPLITUDES[0]) / (_AMPLITUDES[1] - _AMPLITUDES[0])
    for tile in range(places.shape[1]):
        cells, spread = max(places[_CELLS, tile], FEWEST), max(places[_SPREAD, tile], least_spread)
        spread = spread if places[_CELLS, tile] else NOISE_SPREAD
        step = np.expm1(spread / 2)
        over = max(spreads * spread, 2 * np.log1p(max(rises, 0) * step))
        # Few cells make the threshold unsteady, which raises the mean rate.
        doubt = min(5 * (spreads - 0.3) ** 2 * np.exp(wanted) / cells, 2.0)
        scale = spread / NOISE_SPREAD
        log_factor = places[_BODY, tile] - places[_MEAN, tile] + over + doubt * spread
        out[UNIT, tile], out[WEIGHT, tile] = np.exp(places[_MEAN, tile]), weight
        out[LOG_FACTOR, tile] = log_factor + cost * scale
        out[SLOPE, tile] = over / (spreads * NOISE_SPREAD) if spreads > 1 else scale
    return out
