"""A vessel, as the tracker reports it."""

from math import atan2, degrees, hypot
from typing import Literal, NamedTuple


class Track(NamedTuple):
    """One target's state at ``time``. Bearings are true, and motion is over the ground."""

    id: int
    status: Literal["tracking", "coasting", "lost"]
    time: float
    east_m: float  # from the radar's first position
    north_m: float
    range_m: float
    azimuth_deg: float
    speed_mps: float
    course_deg: float
    length_m: float
    cpa_m: float  # the closest that it will come to the radar
    tcpa_s: float  # and how soon; negative once past
    latitude: float | None = None
    longitude: float | None = None
    rcs_dbsm: float | None = None
    class_name: str | None = None
    class_probability: float | None = None
    look_dbsm: float | None = None  # the newest look's RCS; ``rcs_dbsm`` is the mean of all


def describe(
    report: list[float],
    radar: complex = 0j,
    radar_velocity: complex = 0j,
    on_earth: tuple[float, float, float, float] | None = None,
) -> Track:
    """A row of ``TrackTable``'s report, as seen from the radar. Places are east + 1j * north.

    ``on_earth`` is its east_m, north_m, latitude and longitude, if the radar's position is known.
    """
    number, _, misses, time, x, y, vx, vy, size, ended = report
    dx, dy = x - radar.real, y - radar.imag
    ux, uy = vx - radar_velocity.real, vy - radar_velocity.imag
    speed_squared = ux * ux + uy * uy
    tcpa_s = -(dx * ux + dy * uy) / speed_squared if speed_squared > 1e-6 else 0.0
    east_m, north_m, latitude, longitude = on_earth or (x, y, None, None)
    return Track(
        int(number),
        "lost" if ended else "coasting" if misses else "tracking",
        time,
        east_m,
        north_m,
        hypot(dx, dy),
        bearing_deg(dx, dy),
        hypot(vx, vy),
        bearing_deg(vx, vy),
        size,
        hypot(dx + ux * tcpa_s, dy + uy * tcpa_s),
        tcpa_s,
        latitude,
        longitude,
    )


def bearing_deg(east: float, north: float) -> float:
    """From 0 up to 360; 0 for no displacement, whatever the signs of its zeros."""
    return (degrees(atan2(east, north + 0.0)) + 360) % 360
