"""Between latitude and longitude, and metres on the ground."""

from cmath import phase, rect
from functools import cache
from math import degrees, radians
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyproj import Geod


@cache
def earth() -> "Geod":
    from pyproj import Geod

    return Geod(ellps="WGS84")


def displacement(start: list[float], end: list[float]) -> complex:
    """Metres east + 1j * north, from one [latitude, longitude] to another."""
    bearing_deg, _, distance_m = earth().inv(start[1], start[0], end[1], end[0])
    return rect(distance_m, radians(90 - bearing_deg))


def destination(start: list[float], move: complex) -> tuple[float, float]:
    """The latitude and longitude that this displacement leads to."""
    longitude, latitude, _ = earth().fwd(start[1], start[0], 90 - degrees(phase(move)), abs(move))
    return latitude, longitude
