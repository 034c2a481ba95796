"""Lining each scan up with the land map, since a ship's compass wanders."""

from math import radians

import numpy as np

from seaspike.kernels.compiling import lean_kernel
from seaspike.snapshot import Stateful
from seaspike.tracking.geometry import Geometry
from seaspike.tracking.land import LandMap
from seaspike.tracking.rows import Floats, Rows
from seaspike.tracking.squares import Grid, along_beam, is_on_grid, square_at

ARCS = 16  # in a scan
ARC_DEG = 360 / ARCS
TURNS = 9  # that are tried, a quarter of a beam apart
SHARE = 0.9  # of the best turn that is made, so that the compass still anchors the map
LEAST_OVERLAP = 200.0  # with land, in squares of range x degrees
SAMPLE_SQUARES = 6.0  # along a run


class Alignment(Stateful):
    saved = ("overlap", "arc")

    def __init__(self) -> None:
        self.overlap = np.zeros((ARCS, TURNS))  # with land, of each arc of a scan at each turn
        self.arc = 0  # the last that the beam entered, counted from the stream's first

    def correct(
        self, runs: Rows, land: LandMap, radar: complex, swept_deg: float, geometry: Geometry
    ) -> None:
        """Turn a sector's runs by the angle that best lays the last whole scan on the land."""
        left, self.arc = self.arc, int(swept_deg // ARC_DEG)
        for arc in range(max(left, self.arc - ARCS), self.arc):
            self.overlap[(arc + 1) % ARCS] = 0
        step_deg, grids = min(geometry.beam_deg / 4, 1.0), (land.share, land.land)
        origin = (radar - land.corner) / land.square_m
        _add_overlap(runs, grids, origin, land.square_m, geometry, step_deg, self.overlap)
        total = self.overlap.sum(axis=0).tolist()
        best = total.index(max(total))
        if 0 < best < TURNS - 1 and total[best] > LEAST_OVERLAP:
            before, peak, after = total[best - 1 : best + 2]
            turn = best - TURNS // 2 + (after - before) / (2 * (2 * peak - before - after))
            runs["bearing"] += SHARE * step_deg * turn


@lean_kernel
def _add_overlap(
    runs: Rows,
    grids: tuple[Grid, Grid],
    radar: complex,
    square_m: float,
    geometry: Geometry,
    step_deg: float,
    overlap: Floats,
) -> None:
    share, land = grids
    way, cell = 0j, geometry.range_step_m / square_m
    for i in range(len(runs)):
        way, near, far = along_beam(runs, i, way, square_m, geometry)
        length, arc = far - near + cell, int(runs[i]["line"] // ARC_DEG) % ARCS
        points = int(length / SAMPLE_SQUARES) + 1
        area = length / points * geometry.step_deg / 255
        for point in range(points):
            out = near - cell / 2 + length * (point + 0.5) / points
            for k in range(TURNS):
                place = radar + way * complex(out, -out * radians(step_deg * (k - TURNS // 2)))
                if is_on_grid(place) and land[square_at(place)]:
                    overlap[arc, k] += share[square_at(place)] * area
