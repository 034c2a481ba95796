"""The clutter map: all that a stream knows of its land and sea."""

from typing import Any

import numpy as np

from seaspike.cfar.crossings import Crossings
from seaspike.cfar.normalised import Normalised
from seaspike.clutter.change import SAMPLED_DWELLS
from seaspike.clutter.grid import Zone, Zones
from seaspike.clutter.land import Land
from seaspike.clutter.sea import SeaState, Signal
from seaspike.clutter.survey import survey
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
        self.zones: Zones = ()
        self.warming_up = True

    @property
    def tail(self) -> Tail:
        return self.sea.tail

    def configure(self, settings: Settings) -> None:
        self.settings, self.former = settings, None
        self.sea.configure(settings)

    def normalise(self, dwells: Dwells, heading_deg: float, under_way: bool) -> Normalised:
        """Blank the land, learn the sea, and scale each cell by its clutter."""
        amplitude = dwells.amplitude
        if self.turning:  # the map keeps to the compass, so a ship may turn under it
            self.bearings = dwells.bearings(heading_deg)
            sector = self._sectors_of(self.bearings)
        else:
            sector = np.zeros(len(amplitude), np.intp)
        if not len(sector):
            self.land = None
            return self.sea.normalise(amplitude, amplitude, sector)

        changed = self.land_map.learn(dwells, self.bearings, self.settings, under_way)
        if changed is not None and len(changed):
            self.sea.schedule.forget(self._sectors_of(changed))  # it was learned with land in it
        amplitude, self.land, ashore = self.land_map.blank(amplitude, self.bearings)

        tiles, rows = self._survey(amplitude)
        sea, self.zones = self.sea, ()
        self.warming_up = sea.schedule.warming_up(dwells, self.settings.memory_s, sector)
        if rows == len(sector):
            self.zones = sea.learn(amplitude, tiles, sector, dwells)
        elif rows:
            live = ~np.isnan(tiles).all(1)
            self.zones = sea.learn(amplitude[live], tiles[live], sector[live], dwells)
        cells = 0 if self.warming_up else rows * self.signal.cells - ashore
        sea.tail.looked_at(rows, cells if cells > 0 else 0)
        return sea.normalise(amplitude, tiles, sector)

    def decide(self, crossings: Crossings, normalised: Normalised) -> Crossings:
        """The detections. Once the tail is being counted, crossings start below the threshold."""
        if self.sea.tail.depth:
            return self.sea.tail.count_and_test(crossings, normalised, self.bearings)
        return self.sea.lift_first(crossings, normalised)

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
        self.zones = tuple(map(Zone._make, zones))
        if state["former"]:
            self.former = SeaState(self.settings, self.signal, self.sectors)
            self.former.restore(state["former"])

    def _sectors_of(self, bearings: Real) -> Indices:
        return (bearings * (self.sectors / 360.0001)).astype(np.intp)

    def _survey(self, amplitude: Floats) -> tuple[Floats, int]:
        """Every tile's log amplitude, and how many dwells have any."""
        rows, edges = len(amplitude), self.sea.grid.tile_edges
        tiles = np.empty((rows, len(edges) - 1), np.float32)
        every = 0 if self.turning else -(-rows // SAMPLED_DWELLS)
        look = by_rows(survey, amplitude.size, _totals)
        live, rough, sampled = look(amplitude, edges, tiles, every, 0, rows)
        if sampled:
            if self.sea.change.has_come(rough / sampled, sampled):
                self._change_seas(rough / sampled, sampled)
            if self.sea.change.has_widened(sampled / -(-rows // every)):
                self.sea.schedule.forget(np.zeros(1, np.intp))
        return tiles, live

    def _change_seas(self, roughness: float, tiles: int) -> None:
        """Meet another sea afresh, or go back to the last if this is that one again."""
        if self.former is None or not self.former.change.fits(roughness, tiles):
            self.former = SeaState(self.settings, self.signal, self.sectors)
            self.former.change.has_come(roughness, tiles)
        self.sea, self.former = self.former, self.sea


def _totals(parts: list[Any]) -> Any:
    return [sum(column) for column in zip(*parts, strict=True)]
