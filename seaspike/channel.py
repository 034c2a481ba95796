"""The stages that depend on a frame's length, and the units that their results come out in."""

from typing import Any

import numpy as np

from seaspike.cfar.crossings import Crossings, find_crossings
from seaspike.cfar.normalised import Normalised
from seaspike.cfar.window import fit_window
from seaspike.clutter.clipping import CHECKED_EVERY, clipping_warnings
from seaspike.clutter.doppler.map import DopplerMap
from seaspike.clutter.map import ClutterMap
from seaspike.clutter.sea import Signal
from seaspike.kernels.compiling import Real
from seaspike.picture import LEAST_ECHO, from_counts
from seaspike.pulses.clock import Pulses
from seaspike.pulses.dwells import Dwells
from seaspike.pulses.integration import Integrator
from seaspike.settings import Settings

LONGEST_PAUSE_S = 120.0  # that can be usual between a stream's messages


class Channel:
    """A radar that alternates short and long pulses has one of these for each."""

    def __init__(self, settings: Settings, cells: int, count: int, hop: int) -> None:
        self.settings, self.cells = settings, cells
        self.window = fit_window(settings, None if settings.values == "thresholded" else cells)
        self.integrator = Integrator(settings, count, hop)
        self.clutter: ClutterMap | DopplerMap | None = None
        self.ended_at = 0.0  # the time of its last message's end
        self.pause_s = 0.0  # before that message
        self.unchecked = CHECKED_EVERY  # samples, since the last look for clipping

    def configure(self, settings: Settings) -> None:
        self.settings = self.integrator.settings = settings
        if self.clutter:
            self.clutter.configure(settings)

    def after_gap(self, pulses: Pulses) -> bool:
        """Whether more than the memory's length has passed, and far more than is usual."""
        gap_s = abs(pulses.time - self.ended_at)
        is_long = gap_s > self.settings.memory_s and gap_s > 2 * min(self.pause_s, LONGEST_PAUSE_S)
        return is_long and pulses.timed

    def map_for(self, pulses: Pulses, dwells: Dwells, after_gap: bool) -> ClutterMap | DopplerMap:
        """The clutter map; a new one after a long gap."""
        signal = self.cells, dwells.pulses, dwells.db_per_count, pulses.turning
        is_first = self.clutter is None
        if self.clutter is None or after_gap or self.clutter.signal != signal:
            self.clutter = self._new_map(Signal(*signal))
        self.pause_s = 0.0 if is_first else abs(pulses.time - self.ended_at)
        self.ended_at = pulses.time + pulses.interval * len(pulses.samples)
        return self.clutter

    def in_result_units(self, cells: Crossings, dwells: Dwells) -> Crossings:
        """From squared amplitudes to a Doppler line's power, or to video's levels."""
        if dwells.spectra:
            return Crossings(cells.places, dwells.spectra.power_at(cells.powers, *cells.places))
        if dwells.db_per_count is None:
            return cells
        return Crossings(cells.places, self.integrator.curve.levels(cells.powers))

    def echoes(self, dwells: Dwells) -> Crossings:
        """Every cell of thresholded video that is not zero, with its level."""
        cells = np.flatnonzero(dwells.video.reshape(-1) > 0)
        levels = np.full((2, len(cells)), LEAST_ECHO)
        levels[0] = dwells.video.reshape(-1)[cells]
        levels[1] = np.minimum(levels[1], levels[0] / 2)
        return Crossings(np.array(np.divmod(cells, self.cells)), from_counts(levels, self.settings))

    def thresholds(self, dwells: Dwells, normalised: Normalised, first: int, stop: int) -> Real:
        """Those of every cell in some of the last message's dwells; infinite where blanked."""
        assert self.clutter is not None
        cells = find_crossings(dwells, normalised, self.window, range(first, stop))
        found = self.clutter.tail.thresholds(cells, normalised)
        thresholds = np.full((stop - first, self.cells), np.inf)
        thresholds[cells.places[0] - first, cells.places[1]] = self.in_result_units(
            Crossings(cells.places, found), dwells
        ).powers
        return thresholds

    def clipping_warnings(
        self, pulses: Pulses, dwells: Dwells, normalised: Normalised
    ) -> list[str]:
        """Now and then, see whether log video clips below its thresholds."""
        self.unchecked += pulses.samples.size
        if self.unchecked < CHECKED_EVERY or not len(dwells.video):
            return []
        self.unchecked, middle = 0, len(dwells.video) // 2
        return clipping_warnings(
            pulses.samples,
            lambda: self.thresholds(dwells, normalised, middle, middle + 1)[0],
            self.settings,
        )

    def state(self) -> dict[str, Any]:
        return {
            "size": [self.cells, self.integrator.count, self.integrator.hop],
            "integrator": self.integrator.state(),
            "signal": self.clutter and self.clutter.signal,
            "clutter": self.clutter and self.clutter.state(),
            "times": [self.ended_at, self.pause_s],
            "unchecked": self.unchecked,
        }

    @classmethod
    def restored(cls, settings: Settings, state: dict[str, Any]) -> "Channel":
        channel = cls(settings, *state["size"])
        channel.integrator.restore(state["integrator"])
        channel.ended_at, channel.pause_s = state["times"]
        channel.unchecked = state["unchecked"]
        if state["clutter"]:
            channel.clutter = channel._new_map(Signal(*state["signal"]))
            channel.clutter.restore(state["clutter"])
        return channel

    def _new_map(self, signal: Signal) -> ClutterMap | DopplerMap:
        kind = DopplerMap if self.settings.integration == "doppler" else ClutterMap
        return kind(self.settings, signal)
