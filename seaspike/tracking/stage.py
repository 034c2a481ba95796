"""The chain's last stage: from each message's picture to whole plots and tracks."""

from collections.abc import Iterable
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.angles import wrapped
from seaspike.picture import Picture
from seaspike.pulses.clock import STARING_DEG
from seaspike.results import Plot
from seaspike.settings import Settings
from seaspike.tracking.changes import Changes
from seaspike.tracking.looks import NO_LOOKS
from seaspike.tracking.reporting import Reporter
from seaspike.tracking.rows import Rows
from seaspike.tracking.ship import OwnShip
from seaspike.tracking.staring import Staring
from seaspike.tracking.table import TrackTable
from seaspike.tracking.track import Track
from seaspike.tracking.tracker import GAP_S, longest_pause_s
from seaspike.tracking.turning import Turning
from seaspike.tracking.whole_plots import WholePlots

STEP_BACK_S = 5.0  # a clock that goes back further has started again


class Tracking:
    """Plots and tracks for one stream."""

    def __init__(self, settings: Settings, next_id: int = 1) -> None:
        self._ship, self._table = OwnShip(), TrackTable(next_id=next_id)
        self._reporter = Reporter(settings, self._ship)
        self._scans: Turning | Staring | None = None
        self._aim_deg: float | None = None  # a staring antenna's azimuth
        self._frames, self._time = 0, -inf
        self._settings = settings
        self._ship.configure(settings, None)

    @property
    def settings(self) -> Settings:
        """Tracks are in metres on the ground, so they outlast any change of these."""
        return self._settings

    @settings.setter
    def settings(self, new: Settings) -> None:
        self._reporter.configure(new)  # first, since it alone may refuse them
        old, self._settings = self._settings, new
        self._ship.configure(new, old)
        cells = "range_start_m", "range_step_m", "values", "db_per_count"
        if self._scans and any(getattr(new, name) != getattr(old, name) for name in cells):
            self._scans.interrupt()

    @property
    def tracks(self) -> list[Track]:
        """Every confirmed track now, outside the mask."""
        return list(self._reporter.shown.values())

    @property
    def looks(self) -> Rows:
        """The RCS that the last message measured: id, time, range_m and rcs_dbsm."""
        return self._reporter.looks

    @property
    def next_id(self) -> int:
        """For a stage that follows this one in the same stream."""
        return self._table.next_id

    def rcs_series(self, track_id: int) -> NDArray[np.float32]:
        """A live track's last 1,000 looks, in dBsm."""
        return self._reporter.series.of(track_id)

    def land_at(self, bearing_deg: ArrayLike, range_m: ArrayLike) -> NDArray[np.bool_]:
        """Whether there is land at these true bearings and ranges, which broadcast together."""
        places = np.exp(1j * np.radians(np.subtract(90, bearing_deg))) * np.asarray(range_m)
        if not isinstance(self._scans, Turning) or self._scans.land is None:
            return np.zeros(np.shape(places), bool)
        return self._scans.land.at(places + self._ship.place_at(self._ship.time))

    def update(
        self,
        picture: Picture,
        latitude: float | None,
        longitude: float | None,
        heading_deg: float | None,
    ) -> tuple[Iterable[Plot], list[Track], list[str]]:
        """The plots that this picture completed, the tracks that it changed, and any warnings."""
        first_frame, self._reporter.looks = self._frames, NO_LOOKS
        self._frames += picture.frames
        has_dwells = len(picture.time) > 0
        time = picture.time.item(0) if has_dwells else self._ship.time
        tracks, warnings = self._follow_clock(picture, time) if has_dwells else ([], [])
        warnings += self._ship.update(time, latitude, longitude, heading_deg)
        if self._settings.radar_constant_db is not None and picture.in_counts:
            warnings.append("tracks have no RCS: video in counts needs db_per_count")
        if not has_dwells:
            return (), tracks, warnings

        if self._scans is None:
            self._start(picture, staring=_is_staring(picture))
        elif self._has_changed_kind(picture):
            tracks += self._start(picture, staring=picture.azimuth_deg is None)
        assert self._scans is not None
        changes, turning = Changes([], [], []), isinstance(self._scans, Turning)
        stopped = self._scans.update(picture, first_frame, changes)
        plots: Iterable[Plot] = ()
        if changes.echoes:
            bow_deg = (self._ship.heading_deg or 0.0) if turning else None
            message = picture.settings, picture.pulses, first_frame
            plots = WholePlots(changes.echoes, *message, bow_deg, self._aim_deg)
        if changes.reports or changes.looks:
            tracks += self._reporter.report(changes, None if turning else self._aim_deg or 0.0)
        if stopped:
            tracks += self._start(picture, staring=True)
        return plots, tracks, warnings

    def _follow_clock(self, picture: Picture, time: float) -> tuple[list[Track], list[str]]:
        """End every track if the clock has leapt, since nobody can then tell which is which."""
        leap_s, self._time = time - self._time, picture.time.item(-1)
        if 0 <= leap_s <= GAP_S:
            return [], []
        if -STEP_BACK_S <= leap_s <= longest_pause_s(self._scans.scan_s if self._scans else inf):
            return [], []
        lost = self._start(picture, staring=isinstance(self._scans, Staring))
        self._ship.forget_motion()
        return lost, [f"time leapt by {leap_s:.0f} s, so every track was ended"]

    def _has_changed_kind(self, picture: Picture) -> bool:
        if picture.azimuth_deg is None:
            return isinstance(self._scans, Turning)
        if isinstance(self._scans, Turning):
            return False
        moved_deg = wrapped(picture.azimuth_deg[-1] - (self._aim_deg or 0.0))
        return bool(abs(moved_deg) > STARING_DEG or not _is_staring(picture))

    def _start(self, picture: Picture, staring: bool) -> list[Track]:
        """Begin afresh but for ids and land, and return the tracks that this ends."""
        before, self._table = self._scans, TrackTable(1 if staring else 2, self.next_id)
        self._aim_deg = None if picture.azimuth_deg is None else float(picture.azimuth_deg[-1])
        if staring:
            self._scans = Staring(self._table)
        else:
            direction = -1.0 if (self._settings.azimuth_step_deg or 0) < 0 else 1.0
            self._scans = Turning(self._table, self._ship, direction)
            if isinstance(before, Turning) and not self._ship.is_afloat:
                self._scans.land = before.land
        return self._reporter.end_all()

    def state(self) -> dict[str, Any]:
        return {
            "ship": self._ship.state(),
            "table": self._table.state(),
            "scans": self._scans and self._scans.state(),
            "reporter": self._reporter.state(),
            "clock": [self._frames, self._time, self._aim_deg],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._ship.restore(state["ship"])
        self._table.restore(state["table"])
        self._reporter.restore(state["reporter"])
        self._frames, self._time, self._aim_deg = state["clock"]
        if state["scans"]:
            staring = self._table.axes == 1
            self._scans = Staring(self._table) if staring else Turning(self._table, self._ship, 1)
            self._scans.restore(state["scans"])


def _is_staring(picture: Picture) -> bool:
    """Until it is seen to move, if nothing says that it turns."""
    if picture.azimuth_deg is None:
        return True
    moved_deg = np.abs(wrapped(picture.azimuth_deg - picture.azimuth_deg[0])).max()
    return not picture.settings.azimuth_step_deg and bool(moved_deg <= STARING_DEG)
