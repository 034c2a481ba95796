"""A turning radar, from pictures to plots and track updates."""

from math import inf, radians
from typing import Any

import numpy as np

from seaspike.picture import Picture
from seaspike.tracking import antenna, looks, side_lobes
from seaspike.tracking.alignment import Alignment
from seaspike.tracking.changes import Changes
from seaspike.tracking.echoes import ECHO, find_echoes
from seaspike.tracking.filters import STEADY
from seaspike.tracking.geometry import Geometry
from seaspike.tracking.land import LandMap
from seaspike.tracking.rows import PLOT, Rows
from seaspike.tracking.runs import Runs, db_per_level
from seaspike.tracking.schedule import LONGEST_SECTOR_DEG, SHORTEST_SECTOR_DEG, Beam
from seaspike.tracking.sector import close_echoes, make_plots
from seaspike.tracking.ship import OwnShip
from seaspike.tracking.table import TrackTable

NARROWEST_BEAM_DEG = 1.0  # taken where the settings give none
COMPASS_ERROR_DEG = 0.3


class Turning:
    """Works a sector at a time, so that results do not depend on the sizes of messages."""

    def __init__(self, table: TrackTable, ship: OwnShip, direction: float) -> None:
        self.table, self.ship = table, ship
        self.antenna = antenna.new_antenna(direction)
        self.runs, self.painted = Runs(), 0  # the first so many are on the land map already
        self.sources = np.zeros(side_lobes.SOURCES, ECHO)  # strong echoes, which have side lobes
        self.stored = 0  # of them, so far
        self.plots = np.zeros(0, PLOT)  # the last sector's, of which some are held
        self.land: LandMap | None = None
        self.is_adopting = False  # the clutter map's land, in this scan
        self.alignment = Alignment()
        self.cells = 0
        self.scan_s, self.scan_began, self.scan_end_deg = 0.0, inf, 360.0
        self.sector_end_deg = LONGEST_SECTOR_DEG

    def update(self, picture: Picture, first_frame: int, changes: Changes) -> bool:
        """Returns whether the antenna has stopped."""
        assert picture.azimuth_deg is not None
        azimuth_deg, time, dwells = picture.azimuth_deg, picture.time, len(picture.time)
        bearing, swept = self.ship.bearings(azimuth_deg, time), np.empty(dwells)
        self.cells = max(self.cells, picture.cells)
        if self.scan_began == inf:
            self.scan_began = time.item(0)
        start = 0
        while start < dwells:
            stop, event = antenna.advance(
                self.antenna, azimuth_deg, time, start, self.sector_end_deg, swept
            )
            if event == antenna.STOPPED:
                return True
            self.runs.add(picture, start, stop, swept, bearing, first_frame)
            if self.is_adopting and self.land and picture.land is not None:
                radar, geometry = self.ship.place_at(time.item(start)), self._geometry(picture)
                self.land.adopt(picture.land[start:stop], bearing[start:stop], radar, geometry)
            if looks.has_rcs(picture):
                part, radar = slice(start, stop), self.ship.place_at(time.item(stop - 1))
                passed, geometry = (time[part], bearing[part], swept[part]), self._geometry(picture)
                looks.read_turning(self.table.rows, picture.video[part], passed, radar, geometry)
            if event != antenna.TURNING:
                last, direction = stop - 1, self.antenna["direction"].item()
                beam = time.item(last), bearing.item(last), swept.item(last), direction, self.scan_s
                self._end_sector(beam, event == antenna.REVERSED, self._geometry(picture), changes)
            start = stop
        return False

    def _end_sector(
        self, beam: Beam, turned_back: bool, geometry: Geometry, changes: Changes
    ) -> None:
        time, _, swept_deg, direction, _ = beam
        radar = self.ship.place_at(time)
        land = self._land_map(geometry, radar)
        echoes = self._find_echoes(land, radar, swept_deg, turned_back, geometry)
        sector_deg = self._make_plots(echoes, land, radar, beam, geometry)
        changes.echoes.append(echoes)
        changes.reports += self.table.update(self.plots, swept_deg / 360, swept_deg)

        if turned_back:  # a sector scan: the way back is a new look at everything
            self.antenna["direction"], self.antenna["behind_deg"] = -direction, 0
            self.antenna["swept_deg"] = swept_deg = self.scan_end_deg
            sector_deg = SHORTEST_SECTOR_DEG
        if swept_deg >= self.scan_end_deg:
            self.scan_s, self.scan_began = time - self.scan_began, time
            self.scan_end_deg += 360
            is_due = land.surveys_next
            land.end_scan()
            if is_due:
                changes.reports += self._survey(land, radar, geometry.beam_deg)
        self.is_adopting = land.adopts_next(self.ship.is_afloat)
        self.sector_end_deg = min(swept_deg + sector_deg, self.scan_end_deg)

    def _find_echoes(
        self, land: LandMap, radar: complex, swept_deg: float, turned_back: bool, geometry: Geometry
    ) -> Rows:
        """Those of the new runs and of the runs left open, of which only open ones are kept."""
        runs = self.runs.rows
        if self.ship.is_afloat:
            self.alignment.correct(runs[self.painted :], land, radar, swept_deg, geometry)
        land.paint(runs[self.painted :], radar, geometry)
        echoes = find_echoes(runs, geometry)
        self.runs.count, self.stored = close_echoes(
            runs, echoes, swept_deg, turned_back, self.sources, self.stored, geometry
        )
        self.painted = self.runs.count
        return echoes

    def _make_plots(
        self, echoes: Rows, land: LandMap, radar: complex, beam: Beam, geometry: Geometry
    ) -> float:
        """Set ``plots``, in order of x. Returns the width of the next sector."""
        plots, ship = np.zeros(len(self.plots) + len(echoes), PLOT), (radar, self.ship.motion)
        solid = land.solid, land.corner, land.square_m
        count, sector_deg = make_plots(
            echoes, self.plots, plots, self.table.rows, beam, ship, solid, geometry
        )
        self.plots = plots.take(plots["x"][:count].argsort())
        return sector_deg

    def _geometry(self, picture: Picture) -> Geometry:
        settings, step_deg = picture.settings, self.antenna["step_deg"].item()
        beam_deg = max(settings.beamwidth_deg or NARROWEST_BEAM_DEG, step_deg)
        return Geometry(
            self.cells,
            settings.range_start_m or 0.0,
            settings.range_step_m or 1.0,
            beam_deg,
            step_deg,
            max(1.6 * step_deg, 0.3 * beam_deg),
            db_per_level(picture),
            COMPASS_ERROR_DEG * self.ship.is_afloat,
        )

    def _land_map(self, geometry: Geometry, radar: complex) -> LandMap:
        """A new one whenever the radar's range is changed much."""
        reach_m = abs(geometry.range_start_m) + geometry.cells * geometry.range_step_m
        if self.land is None or not 0.6 < reach_m / self.land.reach_m < 1.02:
            self.land = LandMap(reach_m, radar)
        return self.land

    def _survey(self, land: LandMap, radar: complex, beam_deg: float) -> list[list[float]]:
        """Decide anew what is land, and end the tracks that stand on it."""
        tracks = self.table.rows
        places = tracks["state"][:, :2] @ np.array([1, 1j])
        size_m = np.sqrt(12 * (tracks["spread"][:, 0] + tracks["spread"][:, 2]))
        radii_m = (size_m + radians(beam_deg) * np.abs(places - radar)) / 2
        setting_out = (tracks["mode"][:, STEADY] > 0.7) & ~tracks["inland"]
        under_way = tracks["confirmed"] & (tracks["under_way"] | setting_out)
        land.survey(radar, beam_deg, places[under_way], radii_m[under_way])
        ashore = tracks["inland"] | land.at(places)
        return self.table.end(ashore & tracks["confirmed"] & ~under_way)

    def interrupt(self) -> None:
        """Forget the unfinished echoes, whose cells no longer mean the same."""
        self.runs.count = self.painted = self.stored = self.cells = 0
        self.plots = self.plots[:0]

    def state(self) -> dict[str, Any]:
        return {
            "antenna": self.antenna.tobytes(),
            "runs": self.runs.state(),
            "sources": self.sources[: self.stored].tobytes(),
            "held": self.plots.compress(self.plots["held"]).tobytes(),
            "land": self.land and self.land.state(),
            "is_adopting": self.is_adopting,
            "alignment": self.alignment.state(),
            "counts": [self.painted, self.stored, self.cells],
            "scan": [self.scan_s, self.scan_began, self.scan_end_deg, self.sector_end_deg],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.antenna = np.frombuffer(bytearray(state["antenna"]), antenna.ANTENNA)
        self.runs.restore(state["runs"])
        self.painted, self.stored, self.cells = state["counts"]
        self.sources[: self.stored] = np.frombuffer(state["sources"], ECHO)
        self.plots = np.frombuffer(bytearray(state["held"]), PLOT)
        self.land = state["land"] and LandMap.restored(state["land"])
        self.is_adopting = state["is_adopting"]
        self.alignment.restore(state["alignment"])
        self.scan_s, self.scan_began, self.scan_end_deg, self.sector_end_deg = state["scan"]
