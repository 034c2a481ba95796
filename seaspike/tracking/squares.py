"""The land map's grid of squares, and how runs along the beam lie on it.

Places on it are in squares from its corner, as east + 1j * north.
"""

from math import cos, radians, sin
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import inner_kernel, lean_kernel
from seaspike.tracking.geometry import Geometry
from seaspike.tracking.rows import Rows

SIZE = 512  # squares along a side
STRIDE = 0.8  # between the points that are painted, so that they miss no square

Grid = NDArray[Any]  # (north, east)
Places = NDArray[np.complex128]


def look_up(grid: Grid, places: Places) -> NDArray[np.bool_]:
    """Off the grid is as its edge, which lies beyond the radar's range."""
    row, column = (part.clip(0, SIZE - 1).astype(int) for part in (places.imag, places.real))
    return np.asarray(grid[row, column])


@inner_kernel
def is_on_grid(place: complex) -> bool:
    return 0 <= place.real < SIZE and 0 <= place.imag < SIZE


@inner_kernel
def square_at(place: complex) -> tuple[np.uint32, np.uint32]:
    return np.uint32(place.imag), np.uint32(place.real)


@inner_kernel
def along_beam(
    runs: Rows, i: int, last_way: complex, square_m: float, geometry: Geometry
) -> tuple[complex, float, float]:
    """The unit step along the i-th run, and the ranges of its end cells in squares.

    ``last_way`` is the step along the run before, which most often lies in the same dwell.
    """
    run, way = runs[i], last_way
    if i == 0 or run["bearing"] != runs[i - 1]["bearing"]:
        way = complex(sin(radians(run["bearing"])), cos(radians(run["bearing"])))
    start, step = geometry.range_start_m / square_m, geometry.range_step_m / square_m
    return way, start + step * run["first"], start + step * run["last"]


@lean_kernel
def paint(
    runs: Rows, seen: Grid, land: Grid, radar: complex, square_m: float, geometry: Geometry
) -> None:
    """Mark the squares under runs along the beam as seen, and the runs that lie mostly on land."""
    way = 0j
    for i in range(len(runs)):
        way, near, far = along_beam(runs, i, way, square_m, geometry)
        width = radians(geometry.step_deg) * abs(far)
        rays, points = int(width / STRIDE) + 1, int((far - near) / STRIDE) + 1
        stride, ashore = (far - near) / points, 0
        for ray in range(rays):
            place = radar + way * complex(near + stride / 2, width * ((ray + 0.5) / rays - 0.5))
            for _ in range(points):
                if is_on_grid(place):
                    seen[square_at(place)] = 1
                    ashore += land[square_at(place)]
                place += stride * way
        runs[i]["land"] |= 2 * ashore > rays * points
