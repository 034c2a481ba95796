"""The threshold factors of single pulses: from histograms of the sea, by a network.

For DBSCAN's default window the network gives the factor at eight false alarm rates and three
weights of Z, and the shape of the pure K clutter that needs the same factor. Any other method or
window scales that factor by the ratio of their calibrations at that shape.
"""

from functools import lru_cache
from math import log

import numpy as np

from seaspike.cfar.calibration import calibration, relative_factor, spikiness
from seaspike.cfar.k_law import HIGHEST_SHAPE, LOWEST_SHAPE
from seaspike.cfar.normalised import SLOPE, WEIGHT
from seaspike.cfar.window import Window, fit_window, looks_further
from seaspike.clutter.grid import Grid
from seaspike.clutter.histograms import BINS, SUMMARY, count_cells, summarise
from seaspike.clutter.law import LOG_FACTOR, UNIT, Law, rarity
from seaspike.clutter.levels import Sample
from seaspike.clutter.network import shipped
from seaspike.kernels.compiling import Floats, Real, kernel, lean_kernel
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

PFAS = 10.0 ** -np.arange(1, 9)
WEIGHTS = np.array([0.1, 0.4, 1.0])  # of the window's Z against the level of the wider sea
FEATURES = 2 * SUMMARY + 3
# The network's outputs: log factors by weight and pfa, each weight's mean log level, spikiness.
LEVELS_AT = len(WEIGHTS) * len(PFAS)
OUTPUTS = LEVELS_AT + len(WEIGHTS) + 1

MOST_CELLS = log(2**17)  # the largest count that the network was trained on
RECENT_CELLS = 5000  # that are kept for the estimators which read samples
SPIKY = spikiness(1.0)
ALIKE = 0.2  # two zones' spreads of log power that differ by this much may be one sea's

_LOW, _THIRD, _TOP = 3, 6, 10  # in a summary: the log powers that 85%, 33% and 3% of cells exceed
_TOP_OVER_THIRD = log(log(0.03) / log(0.33))  # in noise

_RARITIES = np.log(-np.log(PFAS))


class Factors(Stateful):
    """Each sector's histograms, and what the network made of them.

    A given ``shape``, or another ``estimator``, takes the network's place: the sea is then pure K.
    """

    saved = ("histograms", "units", "outputs", "recent")

    def __init__(self, grid: Grid, sectors: int) -> None:
        zones = len(grid.zone_tiles)
        self.grid, self.cells = grid, grid.cells
        self.histograms = np.zeros((sectors, zones, 2, 3, BINS), np.float32)
        self.units = np.zeros((sectors, zones), np.float32)
        self.outputs = np.zeros((sectors, zones, OUTPUTS), np.float32)
        self.recent = [np.empty(0, np.float32)] * sectors

    def add(self, sector: int, sample: Sample, kept: float) -> Floats:
        """Add a sample to a sector's histograms, and return the network's inputs for them."""
        histograms, window = self.histograms[sector], default_window(self.cells)
        given = self.grid.tile_edges, self.grid.zone_edges, window.size, window.guard
        count_cells(sample.power, sample.kinds, *given, kept, histograms)
        return _features(summarise(histograms), sample.scatter, self.cells, self.units[sector])

    def learn(self, sector: int, sample: Sample, kept: float, settings: Settings) -> bool:
        """False if the samples are smoother than noise, and so are not single pulses."""
        if settings.shape is not None:
            self.add(sector, sample, kept)
        elif settings.estimator != "network":
            self._estimate_shape(sector, sample, kept, settings)
        else:
            inputs = self.add(sector, sample, kept)
            if _smoother_than_noise(inputs):
                return False
            self.outputs[sector] = _pooled(shipped()(inputs), inputs)
        return True

    def law(self, sector: int, settings: Settings) -> Law:
        further = looks_further(settings)
        laws, shapes = _choose(
            self.outputs[sector], self.units[sector], rarity(settings.pfa), further
        )
        if settings.by_shape:
            shapes[:], window = settings.shape or shapes, fit_window(settings, self.cells)
            factor = calibration(window, settings.pfa)(settings.shape or shapes[0])
            laws[LOG_FACTOR], laws[WEIGHT] = log(factor), 1
        elif not further:
            window, default = fit_window(settings, self.cells), default_window(self.cells)
            if window._replace(guard=0, keep=0) != default._replace(guard=0, keep=0):
                ratio = relative_factor(default, window, settings.pfa)
                laws[LOG_FACTOR] += np.log([ratio(shape) for shape in shapes.tolist()])
        return Law(laws.repeat(self.grid.zone_tiles, 1), shapes)

    def _estimate_shape(self, sector: int, sample: Sample, kept: float, settings: Settings) -> None:
        from seaspike.clutter.shape import shape_of

        self.add(sector, sample._replace(power=sample.power.copy()), kept)
        by_tile = np.repeat(self.units[sector], self.grid.zone_tiles)
        power = sample.power / np.repeat(by_tile, self.grid.tile_cells)
        power = power[power == power]
        power = np.append(self.recent[sector] if kept else power[:0], power)[
            -max(RECENT_CELLS, len(power)) :
        ]
        self.recent[sector] = power[-RECENT_CELLS:]
        shape = shape_of(power, settings.estimator) if power.any() else HIGHEST_SHAPE
        self.outputs[sector, :, -1] = spikiness(shape)


@lru_cache(maxsize=64)
def default_window(cells: int) -> Window:
    """The window that the network was trained for, and that the histograms use."""
    return fit_window(Settings() if cells >= 9 else Settings(guard_cells=0), cells)


@kernel
def _features(summary: Floats, scatter: float, cells: int, units: Floats) -> Floats:
    """A row a zone: its own summary, the whole frame's, and how noisy and long the profile is.

    ``units`` gets each zone's mean power.
    """
    zones = len(summary) - 1
    out = np.empty((zones, FEATURES), np.float32)
    for zone in range(zones):
        for j in range(SUMMARY):
            out[zone, j], out[zone, SUMMARY + j] = summary[zone, j], summary[zones, j]
        for j in 1, SUMMARY + 1:
            out[zone, j] = min(out[zone, j], MOST_CELLS)
        units[zone] = np.exp(summary[zone, 0])
        out[zone, -3] = np.log(scatter)
        out[zone, -2] = np.log(min(max(cells, 9), 4096))
        out[zone, -1] = zone == 0 or zone == zones - 1
    return out


@kernel
def _pooled(outputs: Floats, inputs: Floats) -> Floats:
    """Average the factors of spiky zones whose bodies are alike, so a target lifts them less."""
    pooled, weights = outputs.copy(), np.empty(len(outputs))
    for zone in range(len(outputs)):
        if outputs[zone, -1] < SPIKY:
            continue
        for other in range(len(outputs)):
            low = inputs[zone, _LOW] - inputs[other, _LOW]
            third = inputs[zone, _THIRD] - inputs[other, _THIRD]
            top = inputs[zone, _TOP] - inputs[other, _TOP]
            weights[other] = np.exp(-((top - third) ** 2 + (third - low) ** 2) / (2 * ALIKE**2))
        for output in range(LEVELS_AT):
            total = weight = 0.0
            for other in range(len(outputs)):
                total += weights[other] * outputs[other, output]
                weight += weights[other]
            pooled[zone, output] = total / weight
    return pooled


@lean_kernel
def _smoother_than_noise(inputs: Floats) -> bool:
    """Whether any zone's powers, or the whole frame's, are clearly less spread than noise's."""
    for zone in range(len(inputs) + 1):
        summary = inputs[zone] if zone < len(inputs) else inputs[0, SUMMARY:]
        if summary[_TOP] - summary[_THIRD] < 0.9 * _TOP_OVER_THIRD - 10 * np.exp(-summary[1] / 2):
            return True
    return False


@kernel
def _choose(outputs: Floats, units: Floats, wanted: float, any_weight: bool) -> tuple[Floats, Real]:
    """The rows of a ``Law`` for each zone, and its shape.

    The weight is the one that gives the lowest threshold, leaning a little to the wider sea.
    """
    laws, shapes, knot = np.empty((4, len(outputs)), np.float32), np.empty(len(outputs)), 0
    while knot + 2 < len(PFAS) and _RARITIES[knot + 1] < wanted - 1e-9:
        knot += 1
    for zone in range(len(outputs)):
        row, lowest = outputs[zone], np.inf
        for j in range(0 if any_weight else len(WEIGHTS) - 1, len(WEIGHTS)):
            at = j * len(PFAS) + knot
            slope = (row[at + 1] - row[at]) / (_RARITIES[knot + 1] - _RARITIES[knot])
            log_factor = row[at] + slope * (wanted - _RARITIES[knot])
            # No sea has a lighter tail than noise, whatever a clipped input suggests.
            log_factor = min(max(log_factor, wanted - 0.15), 60.0)
            cost = log_factor + row[LEVELS_AT + j] + 0.04 * WEIGHTS[j]
            if not cost >= lowest:
                lowest, laws[LOG_FACTOR, zone], laws[WEIGHT, zone] = cost, log_factor, WEIGHTS[j]
                laws[UNIT, zone], laws[SLOPE, zone] = units[zone], min(max(slope, 1.0), 8.0)
        shape = 4 / np.expm1(max(row[-1], 1e-6))
        shapes[zone] = min(max(shape, LOWEST_SHAPE), HIGHEST_SHAPE)
    return laws, shapes
