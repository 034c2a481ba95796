"""The clutter map's grid along range: short tiles carry the level, and zones of them the shape."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_ZONES = 31

SEA, OBJECT, SHIP = range(3)  # what a tile holds. An object stands out; a ship, far out and long


class Zone(NamedTuple):
    """A stretch of range, both ends included, and the K shape in use there."""

    first_cell: int
    last_cell: int
    shape: float


Zones = tuple[Zone, ...]


class Grid(NamedTuple):
    tile_edges: NDArray[np.intp]  # in cells
    zone_edges: NDArray[np.intp]  # in tiles
    tile_cells: NDArray[np.intp]
    zone_tiles: NDArray[np.intp]
    zone_cells: tuple[list[int], list[int]]  # each zone's first and last
    cells: int


@lru_cache(maxsize=64)
def grid_for(cells: int) -> Grid:
    """Tiles of about 16 cells, fewer in short frames; 3 zones in 512 cells, and 7 in 4096.

    Odd counts make the grid its own mirror.
    """
    tiles = _odd(cells // (16 if cells >= 496 else 8 if cells >= 120 else 4), 3)
    zones = min(_odd(int(cells**0.5 / 7.3), 1), MAX_ZONES)
    edges = _split(cells, tiles), _split(tiles, zones)
    starts = edges[0][edges[1]]
    spans = starts[:-1].tolist(), (starts[1:] - 1).tolist()
    return Grid(*edges, np.diff(edges[0]), np.diff(edges[1]), spans, cells)


def _odd(count: int, least: int) -> int:
    return max(least, count - 1 + count % 2)


def _split(length: int, parts: int) -> NDArray[np.intp]:
    return np.rint(np.linspace(0, length, parts + 1)).astype(np.intp)
