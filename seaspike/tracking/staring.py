"""A staring radar, from pictures to plots and track updates."""

from math import inf, tau
from typing import Any

import numpy as np

from seaspike.picture import Picture
from seaspike.tracking import looks
from seaspike.tracking.changes import Changes
from seaspike.tracking.echoes import find_echoes
from seaspike.tracking.geometry import Geometry
from seaspike.tracking.placing import place
from seaspike.tracking.rows import PLOT
from seaspike.tracking.runs import Runs, db_per_level
from seaspike.tracking.table import TrackTable

SCAN_S = 0.25


class Staring:
    """Each dwell gives its own plots. The tracker takes a quarter of a second's dwells as one
    scan, since looks closer together than that see the same wave."""

    scan_s = SCAN_S

    def __init__(self, table: TrackTable) -> None:
        self.table = table
        self.runs = Runs()
        self.cells = self.scans = 0
        self.began, self.ended = inf, -inf  # the times of this scan's first dwell, and the last's

    def update(self, picture: Picture, first_frame: int, changes: Changes) -> None:
        settings, time, dwells = picture.settings, picture.time, len(picture.time)
        self.cells = max(self.cells, picture.cells)
        ranges = settings.range_start_m or 0.0, settings.range_step_m or 1.0
        geometry = Geometry(self.cells, *ranges, 0.0, 0.0, 0.0, db_per_level(picture), 0.0)
        east = np.full(dwells, 90.0)  # so that range is the tracker's x
        if len(picture.cell):
            runs = Runs()
            runs.add(picture, 0, dwells, np.arange(float(dwells)), east, first_frame)
            changes.echoes.append(find_echoes(runs.rows, geometry))

        start = 0
        while start < dwells:
            self.began = min(self.began, float(time[start]))
            if self.ended == -inf:
                self.ended = self.began
            last = start + int(time[start:].searchsorted(self.ended + SCAN_S - 1e-6))
            part = range(start, min(last + 1, dwells))
            self.runs.add(picture, part.start, part.stop, time, east, first_frame)
            if looks.has_rcs(picture):
                changes.looks.append(looks.read_staring(picture, part, self.table.rows, geometry))
            if last < dwells:
                changes.reports += self._end_scan(geometry._replace(reach=inf), float(time[last]))
            start = last + 1

    def _end_scan(self, geometry: Geometry, time: float) -> list[list[float]]:
        echoes = find_echoes(self.runs.rows, geometry)
        plots = np.zeros(len(echoes), PLOT)
        plots = plots.take(plots["x"][: place(echoes, plots, 0j, 0j, time)].argsort())
        plots["y"], plots["error"][:, 1:] = 0, (0, 1 / tau)  # y then has no part in a likelihood
        plots["spread"][:, 1:] = 0
        middle, self.began, self.ended = (self.began + time) / 2, inf, time
        self.runs.count, self.scans = 0, self.scans + 1
        return self.table.scan(plots, middle, self.scans)

    def interrupt(self) -> None:
        self.runs.count = self.cells = 0
        self.began, self.ended = inf, -inf

    def state(self) -> dict[str, Any]:
        return {"runs": self.runs.state(), "scan": [self.cells, self.scans, self.began, self.ended]}

    def restore(self, state: dict[str, Any]) -> None:
        self.runs.restore(state["runs"])
        self.cells, self.scans, self.began, self.ended = state["scan"]
