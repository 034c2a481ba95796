"""A turning radar among vessels, land and weather, with the truth about each vessel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from sys import maxsize
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod

from seaspike.errors import SettingError
from seaspike.simulation.description import SceneDescription
from seaspike.simulation.video import Video
from seaspike.tracking.track import Track

_EARTH = Geod(ellps="WGS84")


class Spokes(NamedTuple):
    """One message, with when and where its first spoke was sent."""

    samples: NDArray[Any]
    time: float
    azimuth_deg: float  # from the heading
    latitude: float
    longitude: float
    heading_deg: float

    @property
    def fields(self) -> dict[str, Any]:
        """All but the samples, as keywords for ``Detector.process`` or a client's ``Message``."""
        return dict(zip(self._fields[1:], self[1:], strict=True))


@dataclass(frozen=True)
class Scene(SceneDescription):
    """Places are in metres from where the radar is at time 0. ``own`` moves and turns the radar.

    Each spoke follows from the ``seed`` and its own number, however the spokes are asked for.
    """

    @property
    def settings(self) -> dict[str, Any]:
        """Keywords for ``Detector`` or a client's ``send``."""
        return self.radar.settings | {"heading_deg": self.own.course_deg % 360}

    def spokes(self, first: int, spokes: int) -> Spokes:
        """So many spokes, from the one numbered ``first``. Spoke 0 is at time 0 and azimuth 0."""
        if first < 0 or spokes < 1:
            raise SettingError(f"ask for 1 or more spokes from 0 on, not {spokes} from {first}")
        time = first / self.radar.prf_hz
        azimuth_deg = first % self.radar.spokes * 360 / self.radar.spokes
        samples = self._video.spokes(first, spokes)
        return Spokes(samples, time, azimuth_deg, *self._on_earth(*self.own.at(time)))

    def scan(self, scan: int = 0) -> Spokes:
        """One whole turn of the antenna."""
        return self.spokes(scan * self.radar.spokes, self.radar.spokes)

    def messages(self, scans: int | None = None, spokes: int = 32) -> Iterator[Spokes]:
        """So many scans, or no end of them, cut into messages of so many spokes."""
        first, end = 0, maxsize if scans is None else scans * self.radar.spokes
        while first < end:
            yield self.spokes(first, min(spokes, end - first))
            first += spokes

    def truth(self, time: float) -> list[Track]:
        """A perfect track for each vessel then in the scene. Its id is its index in ``vessels``."""
        own, own_heading = self.own.at(time)
        tracks = []
        for index, vessel in enumerate(self.vessels):
            if not vessel.start_s <= time < vessel.end_s:
                continue
            place, heading = vessel.route.at(time)
            offset = complex(place - own)
            closing = complex(vessel.route.speed_mps * heading - self.own.speed_mps * own_heading)
            tcpa_s = -(offset / closing).real if closing else 0.0
            latitude, longitude, course_deg = self._on_earth(place, heading)
            tracks.append(
                Track(
                    id=index,
                    status="tracking",
                    time=time,
                    east_m=float(place.imag),
                    north_m=float(place.real),
                    range_m=abs(offset),
                    azimuth_deg=self._on_earth(own, offset)[2],
                    speed_mps=vessel.route.speed_mps,
                    course_deg=course_deg,
                    length_m=vessel.build.length_m,
                    cpa_m=abs(offset + closing * tcpa_s),
                    tcpa_s=tcpa_s,
                    latitude=latitude,
                    longitude=longitude,
                    rcs_dbsm=vessel.build.rcs_dbsm,
                    class_name=vessel.kind,
                    class_probability=1.0,
                )
            )
        return tracks

    @cached_property
    def _video(self) -> Video:
        return Video(self)

    def _on_earth(self, place: Any, direction: Any) -> tuple[float, float, float]:
        """A place's latitude and longitude, and the true bearing of a direction there."""
        outward_deg = float(np.angle(place, deg=True))
        longitude, latitude, back_deg = _EARTH.fwd(
            self.radar.longitude, self.radar.latitude, outward_deg, float(abs(place))
        )
        convergence_deg = back_deg + 180 - outward_deg  # of the meridians, since the origin
        return latitude, longitude, float(np.angle(direction, deg=True) + convergence_deg) % 360
