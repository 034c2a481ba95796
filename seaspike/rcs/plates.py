"""Flat conducting plates, in metres, with x horizontal and y up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import InputError, LimitError

MAX_CORNERS = 1000


@dataclass(frozen=True, eq=False)
class Plate:
    """Polygons and discs in one plane. Make parts with `polygon` and `disc`, and join them with +.

    Parts must not overlap, since their fields are added.
    """

    edges: NDArray[np.float64]
    """(edges, 4): x and y of each edge's start and end, anticlockwise round its polygon."""
    discs: NDArray[np.float64]
    """(discs, 3): x and y of each centre, and the radius."""

    def __add__(self, other: "Plate") -> "Plate":
        if _overlap(self, other):
            raise InputError("two parts of a plate overlap; draw them as one polygon")
        return Plate(np.vstack([self.edges, other.edges]), np.vstack([self.discs, other.discs]))

    def scaled(self, factor: float) -> "Plate":
        """Every length times a factor, about the origin."""
        return Plate(self.edges * factor, self.discs * factor)

    def moved(self, x_m: float, y_m: float) -> "Plate":
        """The same plate, shifted in its plane."""
        shift = np.array([x_m, y_m, x_m, y_m]), np.array([x_m, y_m, 0])
        return Plate(self.edges + shift[0], self.discs + shift[1])

    @property
    def area_m2(self) -> float:
        """The area of all parts."""
        polygons = _cross(self.edges[:, :2], self.edges[:, 2:]).sum() / 2
        return float(polygons + np.pi * (self.discs[:, 2] ** 2).sum())

    @property
    def reach_m(self) -> float:
        """The distance from the origin to the farthest point."""
        corners = np.hypot(self.edges[:, 0], self.edges[:, 1])
        rims = np.hypot(self.discs[:, 0], self.discs[:, 1]) + self.discs[:, 2]
        return float(np.concatenate([corners, rims]).max())


def polygon(corners_m: ArrayLike) -> Plate:
    """A polygon from its (x, y) corners, in order round it in either direction."""
    start = np.asarray(corners_m, np.float64)
    if start.ndim != 2 or start.shape[1] != 2 or len(start) < 3 or not np.isfinite(start).all():
        raise InputError("a polygon needs three or more corners, each a finite (x, y)")
    if len(start) > MAX_CORNERS:
        raise LimitError(f"a polygon has {len(start)} corners; the limit is {MAX_CORNERS}")
    end = np.roll(start, -1, axis=0)
    # Two edges cross when the ends of each lie on opposite sides of the other.
    along = (end - start)[:, None]
    straddles = _cross(along, start - start[:, None]) * _cross(along, end - start[:, None]) < 0
    if (straddles & straddles.T).any():
        raise InputError("a polygon's edges cross; list its corners in order round it")
    area = _cross(start, end).sum()
    if area == 0:
        raise InputError("a polygon has no area")
    return Plate(np.hstack([start, end] if area > 0 else [end, start]), np.empty((0, 3)))


def disc(radius_m: float, centre_m: tuple[float, float] = (0.0, 0.0)) -> Plate:
    """A disc."""
    row = np.array([[*centre_m, radius_m]], np.float64)
    if not (np.isfinite(row).all() and radius_m > 0):
        raise InputError("a disc needs a radius above zero and a finite centre")
    return Plate(np.empty((0, 4)), row)


def _overlap(a: Plate, b: Plate) -> bool:
    """Whether both cover a point of a fine grid, laid where their bounding boxes meet."""
    low, high = np.maximum(_box(a)[0], _box(b)[0]), np.minimum(_box(a)[1], _box(b)[1])
    if (high - low < 1e-9).any():
        return False
    # Irrational offsets keep the points off edges that the parts share.
    x, y = (low + (high - low) * (np.arange(100)[:, None] + np.sqrt([0.2, 0.3])) / 100).T
    return bool((_covers(a, x, y[:, None]) & _covers(b, x, y[:, None])).any())


def _box(plate: Plate) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    centres, radii = plate.discs[:, :2], plate.discs[:, 2:]
    points = np.vstack([plate.edges[:, :2], centres - radii, centres + radii])
    return points.min(axis=0), points.max(axis=0)


def _covers(plate: Plate, x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Inside a polygon, a ray to the right crosses an odd number of edges."""
    inside = np.zeros((len(y), len(x)), bool)
    for x0, y0, x1, y1 in plate.edges[plate.edges[:, 1] != plate.edges[:, 3]]:
        inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    for x0, y0, radius in plate.discs:
        inside |= (x - x0) ** 2 < radius**2 - (y - y0) ** 2
    return inside


def _cross(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


BENCHMARK_SHAPES = (
    "square",
    "disc",
    "triangle",
    "disc over square",
    "triangle over square",
    "triangle over disc",
)
PAIR_GAP_M = 0.1


def benchmark_plate(name: str, area_m2: float) -> Plate:
    """One of the six shapes of Coşkun and Bilicz, each part of that area."""
    half, radius = np.sqrt(area_m2) / 2, np.sqrt(area_m2 / np.pi)
    third = np.sqrt(area_m2 / np.sqrt(27))  # of the equilateral triangle's height
    base = np.sqrt(3) * third
    parts = {  # each with how far it reaches below and above its centroid
        "square": (polygon(half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])), half, half),
        "disc": (disc(radius), radius, radius),
        "triangle": (polygon([(-base, -third), (base, -third), (0, 2 * third)]), third, 2 * third),
    }
    if name in parts:
        return parts[name][0]
    (upper, below, _), (lower, _, above) = (parts[part] for part in name.split(" over "))
    rise = (below + PAIR_GAP_M + above) / 2
    return upper.moved(0, rise) + lower.moved(0, -rise)
