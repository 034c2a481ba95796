"""Where the radar is and which way it heads, and the user's mask around it."""

from math import dist
from typing import TYPE_CHECKING

import numpy as np

from seaspike.cfar.crossings import Crossings
from seaspike.errors import SettingError
from seaspike.pulses.dwells import Dwells
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

if TYPE_CHECKING:
    from seaspike.tracking.mask import Mask

Fix = tuple[float | None, float | None, float | None]  # latitude, longitude, heading_deg

MOVED_DEG, STOPPED_S = 2e-4, 30.0  # a radar that has not moved 20 m in this time is still

_NAMES = "latitude", "longitude", "heading_deg"
_LIMITS = (-90, 90), (-180, 360), (-360, 360)
_NUMBERS = float, int, np.floating, np.integer
_NO_FIX = None, None, None


class Site(Stateful):
    """The last position and heading that were given, by a message or by the settings."""

    saved = (*_NAMES, "mooring", "moved_at", "under_way")

    def __init__(self, settings: Settings, before: "Site | None" = None) -> None:
        self.settings = settings
        self.latitude, self.longitude = settings.latitude, settings.longitude
        self.heading_deg = settings.heading_deg or 0.0
        self.mooring: list[float] | None = None  # where it last was, to within MOVED_DEG
        self.moved_at, self.under_way = -1e18, False
        if before:
            self.mooring, self.moved_at = before.mooring, before.moved_at
        self.checked: Fix = _NO_FIX  # a radar that stays put sends the same again
        self.mask: Mask | None = None
        for name in _NAMES:
            if before and getattr(before.settings, name) == getattr(settings, name):
                setattr(self, name, getattr(before, name))
        if before and before.settings.mask == settings.mask:
            self.mask = before.mask
        elif settings.mask is not None:
            from seaspike.tracking import mask

            self.mask = mask.Mask(settings.mask)

    def check(self, fix: Fix) -> None:
        if fix != _NO_FIX and fix != self.checked:
            for name, (low, high), value in zip(_NAMES, _LIMITS, fix, strict=True):
                if value is not None and not (isinstance(value, _NUMBERS) and low <= value <= high):
                    raise SettingError(f"{name} must be from {low} to {high}, not {value!r:.60}")
            if (fix[0] is None) != (fix[1] is None):
                raise SettingError("latitude and longitude go together")
            self.checked = fix
        if self.mask and fix[0] is None and self.latitude is None:
            raise SettingError("mask needs the radar's latitude and longitude")

    def move(self, fix: Fix, time: float) -> None:
        if fix[0] is not None and fix[1] is not None:
            self.latitude, self.longitude = here = [float(fix[0]), float(fix[1])]
            if self.mooring is None or dist(here, self.mooring) > MOVED_DEG:
                self.moved_at = self.moved_at if self.mooring is None else time
                self.mooring = here
            self.under_way = abs(time - self.moved_at) < STOPPED_S
        if fix[2] is not None:
            self.heading_deg = float(fix[2])

    def unmasked(self, hits: Crossings, dwells: Dwells) -> Crossings:
        if self.mask is None or not hits.places.size:
            return hits
        dwell, cell = hits.places
        places = dwells.bearings(self.heading_deg), dwell, self.settings.range_m(cell)
        return hits.where(~self.mask.covers(self.latitude, self.longitude, *places))
