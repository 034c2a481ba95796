"""The user's mask: GeoJSON polygons in which nothing is reported."""

import json
from collections.abc import Iterator
from math import cos, radians
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry import shape

from seaspike.angles import wrapped
from seaspike.errors import SettingError
from seaspike.tracking.geodesy import displacement, earth

SQUARES = 128  # along a side of the grid that settles most detections without the polygons
MOVE_M = 1000.0  # how far the radar may move before the polygons are projected again
DEGREE_M = 110_000.0  # of latitude, at least
INSIDE, EDGE = 1, 2  # and 0 is outside


class Mask:
    """Takes a geometry, a feature or a collection of either, in longitude and latitude."""

    def __init__(self, geojson: str) -> None:
        self._area = _parse(geojson)
        self._site: list[float] = []
        self._reach_m = 0.0
        self._local: Any = None  # the area, in metres east and north of the site
        self._grid = np.zeros((SQUARES, SQUARES), np.uint8)

    def contains(self, latitude: Any, longitude: Any) -> NDArray[np.bool_]:
        east = wrapped(np.asarray(longitude))
        inside = shapely.contains_xy(self._area, east, latitude)
        return np.asarray(inside | shapely.contains_xy(self._area, east + 360, latitude))

    def covers(
        self,
        latitude: float | None,
        longitude: float | None,
        bearing_deg: NDArray[np.float64],
        dwell: NDArray[np.intp],
        range_m: NDArray[np.float64],
    ) -> NDArray[np.bool_]:
        """Which detections are masked, given each dwell's true bearing and where the radar is."""
        if latitude is None or longitude is None:
            raise SettingError("mask needs the radar's latitude and longitude")
        if not len(dwell):
            return np.zeros(0, bool)
        fix, furthest_m = [latitude, longitude], float(np.abs(range_m).max())
        moved = displacement(self._site, fix) if self._site and fix != self._site else 0j
        if not self._site or abs(moved) > MOVE_M or furthest_m + MOVE_M >= self._reach_m:
            self._project(fix, max(1.5 * furthest_m + 2 * MOVE_M, self._reach_m))
            moved = 0j
        bearing = np.radians(bearing_deg)
        x = np.sin(bearing)[dwell] * range_m + moved.real
        y = np.cos(bearing)[dwell] * range_m + moved.imag
        scale = SQUARES / 2 / self._reach_m
        row, column = ((part * scale + SQUARES / 2).astype(np.intp) for part in (y, x))
        kind = self._grid.take(row * SQUARES + column)
        masked: NDArray[np.bool_] = kind == INSIDE
        if len(edge := np.flatnonzero(kind == EDGE)):
            masked[edge] = shapely.contains_xy(self._local, x[edge], y[edge])
        return masked

    def _project(self, site: list[float], reach_m: float) -> None:
        """Keep what lies within reach, in the azimuthal equidistant projection about the site."""
        latitude, longitude = site[0], wrapped(site[1])
        north = 1.5 * reach_m / DEGREE_M
        east = min(north / cos(radians(min(abs(latitude) + north, 89.9))), 180)

        def metres(points: NDArray[np.float64]) -> NDArray[np.float64]:
            here = np.full(len(points), longitude), np.full(len(points), latitude)
            bearing_deg, _, distance_m = earth().inv(*here, *points.T)
            bearing = np.radians(bearing_deg)
            return np.column_stack([distance_m * np.sin(bearing), distance_m * np.cos(bearing)])

        middles = longitude + np.array([-360, 0, 360])  # for an area across the 180th meridian
        boxes = shapely.box(middles - east, latitude - north, middles + east, latitude + north)
        near = shapely.segmentize(shapely.intersection(self._area, boxes), east / 50)
        self._local = _union(shapely.transform(near, metres))
        self._site, self._reach_m = site, reach_m

        square_m = 2 * reach_m / SQUARES
        x, y = np.meshgrid(*[(np.arange(SQUARES) + 0.5) * square_m - reach_m] * 2)
        self._grid[:] = shapely.contains_xy(self._local, x, y)
        outline = shapely.get_coordinates(shapely.segmentize(self._local, square_m / 2))
        for corner in (-1, -1), (-1, 1), (1, -1), (1, 1):
            squares = (outline + reach_m) / square_m + np.divide(corner, 4)
            column, row = squares.clip(0, SQUARES - 1).astype(np.intp).T
            self._grid[row, column] = EDGE


def _union(shapes: Any) -> Any:
    area = shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))
    shapely.prepare(area)
    return area


def _parse(geojson: str) -> Any:
    try:
        with np.errstate(invalid="ignore"):
            polygons = [shape(geometry) for geometry in _geometries(json.loads(geojson))]
    except SettingError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        RecursionError,
        shapely.errors.ShapelyError,
    ) as error:
        raise SettingError(f"mask is not valid GeoJSON: {error!r:.200}") from None
    longitude, latitude = shapely.get_coordinates(polygons).T
    if not ((np.abs(latitude) <= 90) & (longitude >= -180) & (longitude <= 360)).all():
        raise SettingError("mask must be in degrees of WGS 84, with longitude before latitude")
    area = _union(polygons)
    if area.is_empty:
        raise SettingError("mask holds no polygon with an area")
    return area


def _geometries(node: Any) -> Iterator[dict[str, Any]]:
    kind = node["type"]
    if kind in ("FeatureCollection", "GeometryCollection"):
        for part in node["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _geometries(part)
    elif kind == "Feature":
        yield from _geometries(node["geometry"]) if node["geometry"] else ()
    elif kind in ("Polygon", "MultiPolygon"):
        yield node
    else:
        raise SettingError(f"mask takes polygons, and holds a {kind!r:.40}")
