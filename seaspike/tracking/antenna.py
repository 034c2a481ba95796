"""How far the antenna has turned, whichever way, and whether it has turned back or stopped."""

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import lean_kernel
from seaspike.tracking.rows import Rows

REVERSAL_DEG = 5.0  # a step back by less is jitter
JUMP_BACK_DEG = 30.0  # and by more, a jump forward over spokes that were not sent
STOPPED_S = 1.0
TURNING, SECTOR_ENDED, REVERSED, STOPPED = range(4)

ANTENNA = np.dtype(
    [
        ("azimuth_deg", "f8"),  # of the last dwell; NaN before any
        ("direction", "f8"),  # 1 for clockwise, or -1
        ("swept_deg", "f8"),  # the furthest that it has come
        ("behind_deg", "f8"),  # how far it has since gone back
        ("step_deg", "f8"),  # usually, from dwell to dwell
        ("moved", "f8"),  # when it last did
    ]
)


def new_antenna(direction: float) -> Rows:
    return np.array([(np.nan, direction, 0, 0, 0, np.nan)], ANTENNA)


@lean_kernel
def advance(
    antennas: Rows,
    azimuth_deg: NDArray[np.float64],
    time: NDArray[np.float64],
    start: int,
    sector_end_deg: float,
    swept_deg: NDArray[np.float64],
) -> tuple[int, int]:
    """Follow the dwells from ``start`` until something happens, filling in ``swept_deg``.

    Returns the dwell after the last one followed, and what happened.
    """
    antenna = antennas[0]
    for d in range(start, len(azimuth_deg)):
        step = antenna["direction"] * (azimuth_deg[d] - antenna["azimuth_deg"])
        step = (step + JUMP_BACK_DEG) % 360 - JUMP_BACK_DEG
        antenna["azimuth_deg"] = azimuth_deg[d]
        if not abs(step) < 1e-9:
            antenna["moved"] = time[d]
        if step > 1e-9:
            usual = antenna["step_deg"] or min(step, 1.0)
            antenna["step_deg"] = usual + (min(step, 2 * usual) - usual) / 8
        if not np.isnan(step):  # the first dwell has no step
            antenna["swept_deg"] += max(step - antenna["behind_deg"], 0.0)
            antenna["behind_deg"] = max(antenna["behind_deg"] - step, 0.0)
        swept_deg[d] = antenna["swept_deg"]
        if antenna["behind_deg"] > REVERSAL_DEG:
            return d + 1, REVERSED
        if antenna["swept_deg"] >= sector_end_deg:
            return d + 1, SECTOR_ENDED
        if time[d] - antenna["moved"] > STOPPED_S:
            return d + 1, STOPPED
    return len(azimuth_deg), TURNING
