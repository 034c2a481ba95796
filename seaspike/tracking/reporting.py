"""The tracker's reports, as the tracks that users see."""

from cmath import rect
from math import radians
from typing import TYPE_CHECKING, Any

import numpy as np

from seaspike.settings import Settings
from seaspike.tracking.changes import Changes
from seaspike.tracking.geodesy import destination, displacement
from seaspike.tracking.looks import NO_LOOKS, looks_of
from seaspike.tracking.series import Series
from seaspike.tracking.ship import OwnShip
from seaspike.tracking.table import POWER, TIME, VX, VY, X, Y
from seaspike.tracking.track import Track, describe

if TYPE_CHECKING:
    from seaspike.rcs.model import Model
    from seaspike.tracking.mask import Mask


class Reporter:
    """Keeps the tracks that users have been shown, and their RCS."""

    def __init__(self, settings: Settings, ship: OwnShip) -> None:
        self.settings, self.ship = settings, ship
        self.mask, self.model = _open_mask(settings), _open_model(settings)
        self.shown: dict[int, Track] = {}
        self.series, self.looks = Series(), NO_LOOKS

    def configure(self, new: Settings) -> None:
        old = self.settings
        mask = self.mask if new.mask == old.mask else _open_mask(new)
        self.model = self.model if new.rcs_model == old.rcs_model else _open_model(new)
        self.mask, self.settings = mask, new
        if new.radar_constant_db != old.radar_constant_db:
            self.series = Series()

    def report(self, changes: Changes, aim_deg: float | None) -> list[Track]:
        """The tracks that changed. ``aim_deg`` is None for a turning radar."""
        tracks = [self._describe(report, aim_deg) for report in changes.reports]
        if (constant_db := self.settings.radar_constant_db) is not None:
            if aim_deg is None:
                ids, times, ranges = zip(*((t.id, t.time, t.range_m) for t in tracks), strict=True)
                powers = [report[POWER] for report in changes.reports]
                changes.looks.append(looks_of(ids, times, ranges, powers, constant_db))
            self.looks = np.concatenate(changes.looks) if changes.looks else NO_LOOKS
            self.series.add(self.looks)
            tracks = self.series.describe(tracks, self.model)
        return self._show(tracks)

    def end_all(self) -> list[Track]:
        lost = [track._replace(status="lost") for track in self.shown.values()]
        self.series, self.shown = Series(), {}
        return lost

    def _describe(self, report: list[float], aim_deg: float | None) -> Track:
        radar, motion = self.ship.place_at(report[TIME]), self.ship.motion
        if aim_deg is not None:  # x is range, so lay it along the beam
            beam = rect(1, radians(90 - aim_deg - (self.ship.heading_deg or 0)))
            motion = beam * (motion / beam).real
            at, velocity = radar + beam * report[X], motion + beam * report[VX]
            report[X : VY + 1] = at.real, at.imag, velocity.real, velocity.imag
        ship = self.ship
        if not (ship.fix and ship.first_fix) or ship.is_fix_lost:
            return describe(report, radar, motion)
        # Users are told east and north from the first fix, however far the radar has sailed.
        away = complex(report[X], report[Y]) - ship.place
        latitude, longitude = destination(ship.fix, away)
        if ship.fix != ship.first_fix:
            away = displacement(ship.first_fix, [latitude, longitude])
        return describe(report, radar, motion, (away.real, away.imag, latitude, longitude))

    def _show(self, tracks: list[Track]) -> list[Track]:
        """A track that enters the mask is reported lost, and goes on unseen."""
        masked = [False] * len(tracks)
        if self.mask and tracks and tracks[0].latitude is not None:
            places = [t.latitude for t in tracks], [t.longitude for t in tracks]
            masked = self.mask.contains(*places).tolist()
        changed = []
        for track, is_masked in zip(tracks, masked, strict=True):
            if track.status == "lost":
                self.series.forget(track.id)
            if track.status != "lost" and not is_masked:
                self.shown[track.id] = track
                changed.append(track)
            elif last := self.shown.pop(track.id, None):
                changed.append(last._replace(status="lost") if is_masked else track)
        return changed

    def state(self) -> dict[str, Any]:
        return {"series": self.series.state(), "shown": list(self.shown.values())}

    def restore(self, state: dict[str, Any]) -> None:
        self.series.restore(state["series"])
        self.shown = {track[0]: Track(*track) for track in state["shown"]}


def _open_mask(settings: Settings) -> "Mask | None":
    if settings.mask is None:
        return None
    from seaspike.tracking.mask import Mask

    return Mask(settings.mask)


def _open_model(settings: Settings) -> "Model | None":
    if settings.rcs_model is None:
        return None
    from seaspike.rcs.vessels import open_vessel_model

    return open_vessel_model(settings.rcs_model)
