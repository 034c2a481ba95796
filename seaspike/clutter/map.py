"""The clutter map: all that a stream knows of its land and sea."""

from typing import Any

import numpy as np

from seaspike.cfar.normalised import Normalised
from seaspike.cfar.scan import Crossings
from seaspike.clutter.grid import Zone
from seaspike.clutter.land import Land
from seaspike.clutter.sea import SeaState, Signal
from seaspike.clutter.survey import roughness, survey
from seaspike.clutter.tail import Tail
from seaspike.kernels.compiling import Flags, Floats, Indices, Real
from seaspike.kernels.threads import by_rows
from seaspike.pulses.dwells import Dwells
from seaspike.settings import Settings

SECTORS, MOST_CELLS = 48, 2**21  # a map of very long frames has fewer

_STARING: Real = np.empty(0)


class ClutterMap:
    """It learns from each message before that is tested, so a first one needs no history.

    ``land``, ``zones`` and ``warming_up`` describe the last message.
    """

    def __init__(self, settings: Settings, signal: Signal) -> None:
        cells, turning = signal.cells, signal.turning
        self.settings, self.signal, self.turning = settings, signal, turning
        self.sectors = min(SECTORS, max(MOST_CELLS // cells, 2)) if turning else 1
        self.land_map = Land(cells, turning)
        self.sea = SeaState(settings, signal, self.sectors)
        self.former: SeaState | None = None  # the sea before a sudden change, which may be a burst
        self.bearings = _STARING
        self.land: Flags | None = None
        self.zones: list[Zone] = []
        self.warming_up = True

    @property
    def tail(self) -> Tail:
        return self.sea.tail

    def configure(self, settings: Settings) -> None:
        self.settings, self.former = settings, None
        self.sea.configure(settings)

    def normalise(self, dwells: Dwells, heading_deg: float, under_way: bool) -> Normalised:
        """Blank the land, learn the sea, and scale each cell by its clutter."""
        sector = self._point(dwells, heading_deg)
        if not len(sector):
            self.land = None
            return self.sea.normalise(dwells.amplitude, dwells.amplitude, sector)
        amplitude, ashore = self._blank_land(dwells, under_way)
        tiles, live = self._survey(amplitude)
        if not self.turning:
            self._follow_change(amplitude)
        sea, seen = self.sea, (amplitude, tiles, sector)
        if live is not None:
            seen = amplitude[live], tiles[live], sector[live]
        self.warming_up = sea.schedule.warming_up(dwells, self.settings.memory_s, sector)
        self.zones = []
        if rows := len(seen[0]):
            sea.learn(*seen, dwells)
            self.zones = sea.zones[seen[2][-1]]
            sea.tail.looked_at(rows, 0 if self.warming_up else max(seen[0].size - ashore, 0))
        return sea.normalise(amplitude, tiles, sector)

    def decide(self, crossings: Crossings, normalised: Normalised) -> Crossings:
        """Count the cells that came near their thresholds, and keep those that are over them."""
        return self.sea.decide(crossings, normalised, self.bearings)

    def state(self) -> dict[str, Any]:
        former = self.former and self.former.state()
        last = [self.zones, self.warming_up]
        return {
            "land": self.land_map.state(),
            "sea": self.sea.state(),
            "former": former,
            "last": last,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.land_map.restore(state["land"])
        self.sea.restore(state["sea"])
        zones, self.warming_up = state["last"]
        self.zones = [Zone(*zone) for zone in zones]
        if state["former"]:
            self.former = SeaState(self.settings, self.signal, self.sectors)
            self.former.restore(state["former"])

    def _point(self, dwells: Dwells, heading_deg: float) -> Indices:
        """Each dwell's sector. The map keeps to the compass, so a ship may turn under it."""
        if not self.turning:
            return np.zeros(len(dwells.amplitude), np.intp)
        self.bearings = dwells.bearings(heading_deg)
        return self._sectors_of(self.bearings)

    def _sectors_of(self, bearings: Real) -> Indices:
        return (bearings * (self.sectors / 360.0001)).astype(np.intp)

    def _blank_land(self, dwells: Dwells, under_way: bool) -> tuple[Floats, int]:
        """The amplitudes with NaN on land, and how many cells that is."""
        changed = self.land_map.learn(dwells, self.bearings, self.settings, under_way)
        if changed is not None and len(changed):  # the sea there was learned with land in it
            self.sea.schedule.forget(self._sectors_of(changed))
        amplitude, self.land, ashore = self.land_map.blank(dwells.amplitude, self.bearings)
        return amplitude, ashore

    def _survey(self, amplitude: Floats) -> tuple[Floats, Flags | None]:
        """Every tile's log amplitude, and which dwells have any, unless all do."""
        edges = self.sea.grid.tile_edges
        tiles = np.empty((len(amplitude), len(edges) - 1), np.float32)
        live = by_rows(survey, *amplitude.shape, amplitude, edges, tiles)
        return tiles, None if sum(live) == len(tiles) else np.asarray(~np.isnan(tiles).all(1))

    def _follow_change(self, amplitude: Floats) -> None:
        """Meet another sea afresh, or go back to the last if this is that one again."""
        measured = roughness(amplitude, self.sea.grid.tile_edges)
        if self.sea.change.has_come(*measured):
            if self.former is None or not self.former.change.fits(*measured):
                self.former = SeaState(self.settings, self.signal, self.sectors)
                self.former.change.has_come(*measured)
            self.sea, self.former = self.former, self.sea
        if self.sea.change.has_widened(measured[1], len(amplitude)):
            self.sea.schedule.forget(np.zeros(1, np.intp))
