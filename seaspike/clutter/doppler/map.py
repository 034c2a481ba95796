"""The clutter map for Doppler integration: the land, the sea's spectrum, and the scores' tail.

The Doppler filter levels the sea, and its scores are about unit exponentials. Learning a level and
a law from them again would only add noise. So they need just the reference window and the counted
tail.
"""

from math import exp, log

import numpy as np
from numpy import float32

from seaspike.cfar.calibration import calibration
from seaspike.cfar.crossings import Crossings
from seaspike.cfar.normalised import FACTOR, SLOPE, WEIGHT, Normalised
from seaspike.cfar.window import fit_window, looks_further
from seaspike.clutter.doppler.filter import DopplerFilter
from seaspike.clutter.doppler.sector import Conditions
from seaspike.clutter.grid import Zones
from seaspike.clutter.land import Land
from seaspike.clutter.sea import CEILING, Signal
from seaspike.clutter.tail import Tail
from seaspike.kernels.compiling import Flags, Floats, Real, inner_kernel, lean_kernel
from seaspike.pulses.dwells import Dwells
from seaspike.pulses.ramps import ramp
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

WINDOW_WEIGHT = 0.25  # of its level, where the threshold may lean on the wider sea
SAMPLED_CELLS = 64  # of each dwell, for its median
WARM_DWELLS = 16
LEAST_SAMPLES = 2**17  # in the filter's memory: fewer say little, and fitting would take the time


class DopplerMap(Stateful):
    """Has the interface of ``ClutterMap``."""

    saved = ("land_map", "filter", "tail", "seen")
    zones: Zones = ()

    def __init__(self, settings: Settings, signal: Signal) -> None:
        self.signal, self.seen, self.warming_up = signal, 0, True
        self.tail = Tail(settings.pfa, signal.cells, signal.turning)
        self.land_map, self.filter = Land(signal.cells, signal.turning), DopplerFilter()
        self.land: Flags | None = None
        self.bearings: Real = np.empty(0)
        self.rules = np.ones((1, SLOPE + 1, signal.cells), np.float32)
        self.edges = np.array([0, signal.cells])  # a dwell is one tile
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.settings, cells = settings, self.signal.cells
        if settings.pfa != self.tail.pfa:
            self.tail = Tail(settings.pfa, cells, self.signal.turning)
        if looks_further(settings):
            self.factor, weight, self.ceiling = -log(settings.pfa), WINDOW_WEIGHT, CEILING
        else:
            in_noise = calibration(fit_window(settings, cells), settings.pfa)(1e6)
            self.factor, weight, self.ceiling = in_noise, 1.0, np.inf
        self.rules[0, WEIGHT] = weight

    def normalise(self, dwells: Dwells, heading_deg: float, under_way: bool) -> Normalised:
        """Score each cell. Scale down a dwell whose median is high: its sea has just changed."""
        root_score, tail = dwells.amplitude, self.tail
        scale, self.land = np.empty((len(root_score), 1), float32), None
        if len(root_score):
            self._find_land(dwells, heading_deg, under_way)
            self._score(dwells)
            live = _scale_down(root_score, scale)
            self.warming_up = dwells.scans < 1 if self.signal.turning else self.seen < WARM_DWELLS
            self.seen += len(root_score)
            if tail.began is None:
                tail.shift = self.filter.first_shift
            if tail.is_due(dwells):
                tail.update(dwells, 1.0, self.settings.memory_s)
            tail.looked_at(len(root_score), 0 if self.warming_up else live)
        self.rules[0, FACTOR] = self.factor * exp(tail.shift - tail.depth)
        rule = np.zeros(len(root_score), np.intp)
        return Normalised(root_score, scale, self.edges, self.rules, rule, self.ceiling)

    def decide(self, crossings: Crossings, normalised: Normalised) -> Crossings:
        return self.tail.count_and_test(crossings, normalised, self.bearings)

    def _find_land(self, dwells: Dwells, heading_deg: float, under_way: bool) -> None:
        if self.signal.turning:
            self.bearings = dwells.bearings(heading_deg)
        changed = self.land_map.learn(dwells, self.bearings, self.settings, under_way)
        if changed is not None and len(changed):  # the sea there was learned with land in it
            azimuths = changed - heading_deg if self.signal.turning else np.zeros(1)
            self.filter.forget(azimuths, 360 / len(self.land_map.ground.looks))
        # Only the flags are wanted: the filter blanks the land itself, as it scores the cells.
        _, self.land, _ = self.land_map.blank(dwells.amplitude, self.bearings)

    def _score(self, dwells: Dwells) -> None:
        assert dwells.spectra is not None
        times = ramp(dwells.time, dwells.interval, len(dwells.amplitude))
        azimuths = dwells.azimuth_deg if self.signal.turning else None
        shortest_s = dwells.interval / dwells.hop * LEAST_SAMPLES / self.signal.cells
        conditions = Conditions(self.settings.pfa, max(self.settings.memory_s, shortest_s))
        self.filter.process(dwells.spectra, times, azimuths, self.land, conditions)


@lean_kernel
def _scale_down(root_scores: Floats, scale: Floats) -> int:
    """Write the scales that bring each dwell's median to 1 or less. Return the live cells."""
    live, step = 0, max(root_scores.shape[1] // SAMPLED_CELLS, 1)
    for dwell in range(len(root_scores)):
        scores, median = root_scores[dwell], float32(1)
        sample = scores[::step]
        if _is_mostly_over(sample, median):
            for candidate in sample:
                if candidate > median and _is_mostly_over(sample, candidate):
                    median = candidate
        scale[dwell, 0] = float32(1) / median
        for cell in range(len(scores)):
            live += scores[cell] >= 0
    return live


@inner_kernel
def _is_mostly_over(sample: Floats, level: float32) -> bool:
    over = 0
    for value in sample:
        over += value >= level
    return 2 * over > len(sample)
