"""Counting a stream's own tail, to correct its thresholds.

The law of the clutter gives a first threshold. Cells that come near it are counted by how far
they are from it, in units of rarity, so that every place counts towards one correction.

Targets are kept out in two ways. They persist and sea spikes do not, so a place is left out of
one period's count if it was busy a little before or after. And any that remain put a shelf in the
tail, which no sea does, so the count is trusted only as far as it keeps falling.
"""

from math import exp
from typing import Any

import numpy as np

from seaspike.cfar.crossings import Crossings
from seaspike.cfar.normalised import SLOPE, Normalised
from seaspike.clutter.law import rarity
from seaspike.clutter.persistence import Places, place_of
from seaspike.clutter.tail_fit import counted_threshold
from seaspike.kernels.compiling import Floats, Indices, Real, lean_kernel
from seaspike.kernels.logarithm import log
from seaspike.pulses.dwells import Dwells
from seaspike.snapshot import Stateful

STEP, LOWEST, BIN_BITS = 0.02, -1.5, 8
BINS = 2**BIN_BITS
EDGES = LOWEST + STEP * np.arange(BINS)

PERIOD_S, PERIOD_DWELLS = 1.25, 8  # at least, when staring; otherwise a period is a scan
LONGEST_PERIOD_S = 30.0
MOST_EVENTS = 2**18  # in a period; the rest of it is not counted
LONG_RUN = 16  # events close together in one dwell: a ship, a shore or another radar's pulse
HELD_EVENTS = 500  # at the threshold; until it has this many, a count hardly fades

_NONE = np.empty(0, np.intp)


class Tail(Stateful):
    """``shift`` is the correction, and cells are counted from ``depth`` under the threshold."""

    saved = (
        *("shift", "depth", "totals", "periods", "events"),
        *("gathered", "first", "dwells", "cells", "began"),
    )

    def __init__(self, pfa: float, cells: int, turning: bool) -> None:
        self.pfa, self.turning, self.places = pfa, turning, Places(cells, turning)
        self.run_gap = 8 if pfa < 0.01 else 1  # cells between the events of one run
        self.shift = self.depth = 0.0
        self.totals = np.zeros((2, BINS))  # events over each edge, and the cells that they are of
        self.periods: list[dict[str, Any]] = []  # the last few
        self.events = _NONE  # the first ``gathered`` are this period's: place * BINS + bin
        self.first = 0  # of those events, that counts
        self.gathered = self.dwells = self.cells = 0
        self.began: list[float] | None = None  # its time and scan

    def count_and_test(
        self, crossings: Crossings, normalised: Normalised, bearings: Real
    ) -> Crossings:
        """Count the crossings, and keep only those that are over the threshold itself."""
        places, powers, depth = crossings.places, crossings.powers, self.depth
        if not depth or not places.size:
            return crossings
        if (room := self.gathered + places.size // 2) > len(self.events):
            self.events = np.resize(self.events, room + min(room, MOST_EVENTS))
        rules, rule, columns = normalised.rules, normalised.rule, self.places.columns
        found, gathered = _count_and_test(
            places,
            powers,
            rules,
            rule,
            bearings,
            columns,
            self.shift - depth,
            depth,
            self.run_gap,
            self.events,
            self.gathered,
        )
        if self.gathered < MOST_EVENTS:
            self.gathered = gathered
        crossings.places, crossings.powers = places[:, :found], powers[:, :found]
        return crossings

    def looked_at(self, dwells: int, cells: int) -> None:
        """Say how many cells are about to be tested: none, while the map is warming up.

        Their events then only show where the targets are.
        """
        if dwells and self.depth and self.gathered < MOST_EVENTS:
            self.first = self.first if self.cells else self.gathered
            self.dwells, self.cells = self.dwells + dwells, self.cells + cells

    def is_due(self, dwells: Dwells) -> bool:
        """Whether these dwells begin a new period.

        A stream's first message is in no period, so one block on its own costs nothing more.
        """
        if self.began is None:
            self.began = [dwells.time, dwells.scans]
            return False
        seconds, scans = abs(dwells.time - self.began[0]), dwells.scans - self.began[1]
        if not self.depth:
            return True
        if self.turning:
            return scans > 0.999 or (dwells.timed and seconds > LONGEST_PERIOD_S)
        return seconds >= PERIOD_S and self.dwells >= PERIOD_DWELLS

    def update(self, dwells: Dwells, slope: float, memory_s: float) -> None:
        """Begin a period. ``slope`` is the usual one of the log factor against rarity."""
        if not self.depth or self.began is None:
            self.depth = rarity(self.pfa) - rarity(max(1e-3, min(4 * self.pfa, 0.2)))
            return
        self._close_period(exp(-abs(dwells.time - self.began[0]) / (2 * memory_s)))
        self.began = [dwells.time, dwells.scans]
        self.shift = self._estimate(slope)

    def blank_targets(self, power: Floats, sector: int, sectors: int) -> None:
        """Blank the cells of one of so many sectors that were busy in the last period."""
        if self.periods:
            self.places.blank(self.periods[-1]["busy"], sector, sectors, power)

    def thresholds(self, counted: Crossings, normalised: Normalised) -> Real:
        """The thresholds of any cells, from the levels that they are counted from."""
        dwell, cell = counted.places
        slope = normalised.rules[normalised.rule[dwell], SLOPE, cell].astype(np.float64)
        thresholds: Real = counted.powers[1] * np.exp(self.depth * slope)
        return thresholds

    def state(self) -> dict[str, Any]:
        return super().state() | {"events": self.events[: self.gathered]}

    def _close_period(self, fade: float) -> None:
        events = self.events[: self.gathered]
        places, bins = (events >> BIN_BITS).astype(np.int32), events.astype(np.uint8)
        high = (min(self.shift, 0) - self.depth / 2 - LOWEST) / STEP
        busy = self.places.busy(places[bins > high], self.dwells)
        counted = slice(self.first if self.cells else len(events), None)
        period = {"places": places[counted], "bins": bins[counted], "cells": self.cells}
        self.periods.append(period | {"busy": busy, "lowest": self.shift - self.depth})
        self.gathered = self.dwells = self.cells = 0
        gap = self.places.gap
        if len(self.periods) > gap:
            expected = self.totals[1].max() * self.pfa
            self.totals *= max(fade, min(HELD_EVENTS / (expected + 1), fade**0.05))
            self.totals += self._count(len(self.periods) - 1 - gap)
            self.periods[-1 - gap] = {"busy": self.periods[-1 - gap]["busy"]}
        del self.periods[: -2 * gap]

    def _count(self, index: int) -> Real:
        """A period's part of ``totals``; nothing, until another says where the targets are."""
        period, gap = self.periods[index], self.places.gap
        others = [self.periods[j] for j in (index - gap, index + gap) if 0 <= j < len(self.periods)]
        if not others:
            return np.zeros((2, BINS))
        busy = np.concatenate([other["busy"] for other in others])
        events, clear = self.places.count_clear(period["places"], period["bins"], busy, BINS)
        totals = np.zeros((2, BINS))
        first = EDGES.searchsorted(period["lowest"] - 1e-9)
        totals[0, first:], totals[1, first:] = events[first:], period["cells"] * clear
        return totals

    def _estimate(self, slope: float) -> float:
        unsettled = range(max(len(self.periods) - self.places.gap, 0), len(self.periods))
        events, cells = self.totals + sum(map(self._count, unsettled))
        counted = cells > 0.1 * cells.max()
        counted &= self.shift - self.depth - 1e-9 <= EDGES
        if cells[counted][:1].sum() * np.exp(-np.exp(rarity(self.pfa) - self.depth)) < 20:
            return self.shift
        reach = max(rarity(self.pfa / 3) - rarity(min(self.pfa * 3, 0.3)), 0.6 / slope)
        found = counted_threshold(EDGES[counted], events[counted], cells[counted], self.pfa, reach)
        return min(self.shift, 0) if found is None else min(max(found, LOWEST + 0.7), 2.5)


@lean_kernel
def _count_and_test(
    places: Indices,
    powers: Real,
    rules: Floats,
    rule: Indices,
    bearings: Real,
    columns: int,
    lowest: float,
    depth: float,
    gap: int,
    events: Indices,
    counted: int,
) -> tuple[int, int]:
    """Add to the ``counted`` events, move the detections to the front, and count both."""
    found = run = 0
    last_dwell = last_cell = -1
    slope = lift = 0.0
    for j in range(places.shape[1]):
        dwell, cell, power = places[0, j], places[1, j], powers[0, j]
        run = run + 1 if dwell == last_dwell and cell - last_cell <= gap else 1
        last_dwell, last_cell = dwell, cell
        if slope != rules[rule[dwell], SLOPE, cell] or not lift:
            slope = np.float64(rules[rule[dwell], SLOPE, cell])
            lift = np.exp(depth * slope)
        height = lowest + float(log(np.float32(min(power / powers[1, j], 1e30))) / slope)
        place = place_of(bearings[dwell] if len(bearings) else 0.0, cell, columns)
        events[counted] = place * BINS + int(min(max((height - LOWEST) / STEP, 0), BINS - 1))
        counted += 1 - (LONG_RUN if run == LONG_RUN else run > LONG_RUN)
        threshold = powers[1, j] * lift
        places[0, found], places[1, found] = dwell, cell
        powers[0, found], powers[1, found] = power, threshold
        found += power > threshold
    return found, counted
