"""How a radar's cells and dwells lie on the ground."""

from typing import NamedTuple

import numpy as np

from seaspike.kernels.compiling import inner_kernel


class Geometry(NamedTuple):
    cells: int
    range_start_m: float
    range_step_m: float
    beam_deg: float  # 0 when staring
    step_deg: float  # from dwell to dwell
    reach: float  # along ``line``, over which runs touch
    db_per_level: float  # of a peak; 0 for thresholded video, whose levels say little
    compass_error_deg: float


@inner_kernel
def turn_deg(start: float, end: float) -> float:
    """The shorter way from one bearing to another."""
    turn = end - start
    return float(turn - 360 * np.rint(turn / 360))
