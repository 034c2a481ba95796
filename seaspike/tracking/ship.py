"""Where the radar is and which way it faces, from settings and from each message's fixes."""

from dataclasses import asdict, dataclass
from math import exp, inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.angles import wrapped
from seaspike.settings import Settings
from seaspike.tracking.geodesy import displacement

STALE_S = 5.0
FROZEN_M = 50.0  # a fix that should have moved this far, and has not, is stale too
RECKONING_S = 30.0  # for which the last velocity carries the radar on
JUMP_M, JUMP_MPS = 100.0, 50.0  # a fix that is further than both from the reckoning corrects it
UNDER_WAY_MPS = 1.0
SMOOTHING_S = 4.0


@dataclass
class Sensor:
    """A value that arrives more often than it changes, as a compass's or a GNSS receiver's does."""

    given: float = -inf  # when it last came
    changed: float = -inf
    interval_s: float = 0.0  # between its last two changes

    def change(self, time: float) -> float:
        """Record a new value, and return the seconds since the last."""
        elapsed_s, self.changed = time - self.changed, time
        self.interval_s = elapsed_s if elapsed_s <= STALE_S else 0.0
        return elapsed_s

    def is_current(self, time: float) -> bool:
        """Whether its next change is not yet overdue, so that its rate of change still holds."""
        return time - self.changed <= 1.5 * self.interval_s

    def is_stale(self, time: float) -> bool:
        return STALE_S < time - self.given < inf


class OwnShip:
    """``place`` is the sum of the radar's moves, so the plane that tracks live on is always true
    around the radar, however far it sails."""

    def __init__(self) -> None:
        self.first_fix: list[float] | None = None
        self.fix: list[float] | None = None
        self.place = self.velocity = 0j  # at the fix
        self.sailed_s = 0.0  # over which the velocity is averaged
        self.heading_deg: float | None = None
        self.turn_deg_s = 0.0
        self.gnss, self.compass = Sensor(), Sensor()
        self.is_fix_lost = False  # the fix is stale, and the ship was under way
        self.has_turned = False
        self.time = 0.0

    def configure(self, settings: Settings, before: Settings | None) -> None:
        """Take the site from the settings, where they newly give one."""
        site = settings.latitude, settings.longitude
        if before is None or site != (before.latitude, before.longitude):
            self.fix = None if site[0] is None or site[1] is None else [site[0], site[1]]
            self.first_fix = self.first_fix or self.fix
            self.forget_motion()
        if before is None or settings.heading_deg != before.heading_deg:
            self.heading_deg, self.compass, self.turn_deg_s = settings.heading_deg, Sensor(), 0.0

    def update(
        self, time: float, latitude: float | None, longitude: float | None, heading: float | None
    ) -> list[str]:
        """Take a message's fixes, and return what is wrong with them."""
        self.time = time
        if latitude is not None and longitude is not None:
            self._locate([latitude, longitude])
        if heading is not None:
            self._face(heading)
        speed_mps, unchanged_s = abs(self.velocity), time - self.gnss.changed
        under_way, stale = speed_mps > UNDER_WAY_MPS and self.sailed_s > 1, self.gnss.is_stale(time)
        frozen = unchanged_s > STALE_S and speed_mps * unchanged_s > FROZEN_M
        self.is_fix_lost = under_way and (frozen or stale)
        warnings = []
        if self.is_fix_lost or stale:
            warnings.append(
                f"latitude and longitude are stale: no new fix in over {STALE_S:g} s, so speeds "
                "and courses may be wrong; for a fixed site, give them as settings"
            )
        if self.compass.is_stale(time):
            warnings.append(
                f"heading_deg is stale: none has come in {STALE_S:g} s, so the last is used"
            )
        if under_way and self.heading_deg is None:
            warnings.append(
                "heading_deg is missing while the radar moves, so azimuth 0 is taken as north; "
                "if it is, set heading_deg to 0"
            )
        if self.has_turned and self.fix is None:
            warnings.append(
                "latitude and longitude are missing while the heading changes, so speeds "
                "and courses are relative to the radar"
            )
        return warnings

    def forget_motion(self) -> None:
        """The next fixes will not follow from the last."""
        self.place, self.velocity, self.sailed_s = self.place_at(self.time), 0j, 0.0
        self.gnss, self.compass, self.turn_deg_s = Sensor(), Sensor(), 0.0

    def _locate(self, fix: list[float]) -> None:
        self.gnss.given = self.time
        if fix == self.fix and self.gnss.changed > -inf:
            return
        reckoned = self.place_at(self.time) - self.place
        elapsed_s = max(self.gnss.change(self.time), 0.0)
        move = reckoned if self.fix is None or elapsed_s == inf else displacement(self.fix, fix)
        if elapsed_s > RECKONING_S:
            self.velocity, self.sailed_s, elapsed_s = 0j, 0.0, 0.0
        if abs(move - reckoned) > max(JUMP_M, JUMP_MPS * elapsed_s):
            move = reckoned  # the fix is corrected, and the radar and its tracks have not moved
        elif elapsed_s or self.sailed_s:
            sailed_s = self.sailed_s * exp(-elapsed_s / SMOOTHING_S)
            self.sailed_s = sailed_s + elapsed_s
            self.velocity = (self.velocity * sailed_s + move) / self.sailed_s
        self.place += move
        self.fix, self.first_fix = fix, self.first_fix or fix

    def _face(self, heading_deg: float) -> None:
        last = self.heading_deg if self.compass.given > -inf else None
        self.compass.given, self.heading_deg = self.time, heading_deg
        if heading_deg != last:
            elapsed_s = self.compass.change(self.time)
            if last is not None and elapsed_s > 0:
                self.turn_deg_s = wrapped(heading_deg - last) / elapsed_s
                self.has_turned = True

    @property
    def is_afloat(self) -> bool:
        return self.has_turned or bool(self.velocity)

    @property
    def motion(self) -> complex:
        """The velocity, unless the fixes stopped long ago."""
        return self.velocity if self.time - self.gnss.changed <= RECKONING_S else 0j

    def place_at(self, time: float) -> complex:
        return self.place + self.velocity * min(time - self.gnss.changed, RECKONING_S)

    def bearings(self, azimuth_deg: NDArray[np.float64], time: NDArray[np.float64]) -> Any:
        """True bearings of azimuths at these times."""
        if self.turn_deg_s and self.compass.is_current(self.time):
            ahead_s = np.minimum(time - self.compass.changed, 1.5 * self.compass.interval_s)
            azimuth_deg = azimuth_deg + self.turn_deg_s * ahead_s
        return azimuth_deg + self.heading_deg if self.heading_deg else azimuth_deg

    def state(self) -> dict[str, Any]:
        return vars(self) | {
            "place": [self.place.real, self.place.imag],
            "velocity": [self.velocity.real, self.velocity.imag],
            "gnss": asdict(self.gnss),
            "compass": asdict(self.compass),
        }

    def restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.place, self.velocity = complex(*state["place"]), complex(*state["velocity"])
        self.gnss, self.compass = Sensor(**state["gnss"]), Sensor(**state["compass"])
