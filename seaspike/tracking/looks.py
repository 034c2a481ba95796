"""Each track's RCS, read from the video at its place whether or not it was detected there.

Detected levels alone would be cut off by the threshold, and give a small boat a large boat's
histogram.
"""

from math import atan2, ceil, degrees, floor, hypot, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import lean_kernel
from seaspike.picture import Picture
from seaspike.tracking.geometry import Geometry, turn_deg
from seaspike.tracking.rows import Rows

LOOK = np.dtype([("id", "i8"), ("time", "f8"), ("range_m", "f8"), ("rcs_dbsm", "f8")])
NO_LOOKS = np.zeros(0, LOOK)


def has_rcs(picture: Picture) -> bool:
    return picture.settings.radar_constant_db is not None and not picture.in_counts


def looks_of(track_id: Any, time: Any, range_m: Any, power: Any, constant_db: float) -> Rows:
    """Looks from arrays that broadcast together. One with no power was blanked, and is none."""
    track_id, time, range_m, power = np.broadcast_arrays(track_id, time, range_m, power)
    seen = (power > 0) & (power < np.inf) & (range_m > 0)
    looks = np.empty(seen.sum(), LOOK)
    looks["id"], looks["time"], looks["range_m"] = track_id[seen], time[seen], range_m[seen]
    looks["rcs_dbsm"] = 10 * np.log10(power[seen] * range_m[seen] ** 4) - constant_db
    return looks


def read_staring(picture: Picture, dwells: range, tracks: Rows, geometry: Geometry) -> Rows:
    """A look at each confirmed track in each of these dwells: the greatest of its cells."""
    tracks = tracks.compress(tracks["confirmed"])
    dwell = np.array(dwells)[:, None]
    time = picture.time[dwell]
    range_m = tracks["state"][:, 0] + tracks["state"][:, 2] * (time - tracks["time"])
    middle = (range_m - geometry.range_start_m) / geometry.range_step_m
    half = 0.5 + np.sqrt(3 * tracks["spread"][:, 0]) / geometry.range_step_m
    offsets = np.linspace(-1, 1, 2 * min(ceil(half.max(initial=1)), 32) + 1) * (half[:, None] - 0.5)
    cell = np.rint(middle[..., None] + offsets).astype(np.intp).clip(0, picture.cells - 1)
    power = picture.video_at(dwell[..., None], cell).max(axis=2)
    power[(middle < -1) | (middle > picture.cells)] = 0
    return looks_of(tracks["id"], time, range_m, power, picture.settings.radar_constant_db or 0.0)


@lean_kernel
def read_turning(
    tracks: Rows,
    video: NDArray[np.float32],
    dwells: tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]],
    radar: complex,
    geometry: Geometry,
) -> None:
    """Raise each confirmed track's ``power`` to the greatest in the cells where it should be."""
    time, bearing_deg, swept_deg = dwells
    for i in range(len(tracks)):
        track = tracks[i]
        if not track["confirmed"] or swept_deg[-1] - track["swept_deg"] < 180:
            continue
        state, variance, spread = track["state"], track["variance"], track["spread"]
        dt = time[-1] - track["time"]
        x, y = state[0] + state[2] * dt - radar.real, state[1] + state[3] * dt - radar.imag
        range_m, own_deg = hypot(x, y) + 1e-9, degrees(atan2(x, y))
        xx, xy, yy = variance[0] + spread[0], variance[1] + spread[1], variance[2] + spread[2]
        along = max((xx * x * x + 2 * xy * x * y + yy * y * y) / range_m**2, 0.0)
        half_deg = degrees(2 * sqrt(max(xx + yy - along, 0.0)) / range_m) + geometry.step_deg / 2
        middle = (range_m - geometry.range_start_m) / geometry.range_step_m
        half = 2 * sqrt(along) / geometry.range_step_m
        first, last = max(floor(middle - half), 0), min(ceil(middle + half), video.shape[1] - 1)
        for d in range(len(video)):
            if abs(turn_deg(own_deg, bearing_deg[d])) <= half_deg:
                for cell in range(first, last + 1):
                    track["power"] = max(track["power"], video[d, cell])
