"""What a display is sent of a stream: its video, and now and then a profile with its threshold.

Both are thinned by keeping the strongest level of each few cells, so no echo is lost. Both are
rationed, so that watching costs a worker a few percent of its time however fast the stream is.
docs/dashboard.md gives their format.
"""

from base64 import b64encode
from collections.abc import Callable
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.detector import Detector
from seaspike.picture import Picture
from seaspike.results import Detections
from seaspike.tracking.stage import Tracking

PROFILE_POINTS = 512
PROFILES_PER_S = 30
PROFILE_CELLS_PER_S = 500_000  # thresholds for every cell are costly, so long frames get fewer
PROFILE_BURST_S = 0.25  # after a lull, this many seconds' profiles may come at once

VIDEO_ROWS, VIDEO_COLUMNS = 2048, 1024
PIXELS_PER_S = 2**21
LEAST_PIXELS = 2048  # what a message is charged, however small
CELLS_PER_PIXEL = 4  # reading this many cells costs as much as sending a pixel
CELLS_AT_ONCE = 2**18
UNWATCHED_CELLS, UNWATCHED_S = 2**20, 5.0
DB_PER_LEVEL = 0.5

MAP_BINS, MAP_COLUMNS = 128, 512
MAPS_PER_S = 10
MAP_CELLS_PER_S = 2_000_000

Part = dict[str, Any]


class Previewer:
    """Makes the ``video`` and ``preview`` parts of one stream's results.

    A new stream has one second's pixels to spend on its first cells and seconds even if nobody
    watches, so that a short recording can be seen on a page that is opened after it was sent.
    """

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._pixels = float(PIXELS_PER_S)  # left to spend; one large message may overdraw them
        self._last_earned = self._next_profile = self._next_map = -np.inf
        self._heading_deg: float | None = None
        self._cells = 0
        self._new_until = np.inf

    def parts(
        self,
        detector: Detector,
        found: Detections,
        *,
        watched: bool,
        heading_deg: float | None = None,
    ) -> dict[str, Part]:
        """The parts that are due for the message that the detector has just processed."""
        if heading_deg is not None:
            self._heading_deg = heading_deg
        if not self._cells:
            self._new_until = self._clock() + UNWATCHED_S
        is_new = self._cells < UNWATCHED_CELLS and self._clock() < self._new_until
        self._cells += found.frames * found.cells
        picture = detector.picture if watched or (is_new and self._pixels > 0) else None
        if picture is None or not len(picture.frame):
            return {}
        now, parts = self._clock(), {}
        if watched:
            earned = PIXELS_PER_S * (now - self._last_earned)
            self._pixels, self._last_earned = min(self._pixels + earned, PIXELS_PER_S), now
        if now >= self._next_profile:
            parts["preview"] = profile(picture)
            interval_s = max(1 / PROFILES_PER_S, picture.cells / PROFILE_CELLS_PER_S)
            self._next_profile = max(self._next_profile, now - PROFILE_BURST_S) + interval_s
        if self._pixels > 0:
            parts["video"] = self._spend_on_video(picture, detector.tracking, now)
        return parts

    def _spend_on_video(self, picture: Picture, tracking: Tracking | None, now: float) -> Part:
        headings = self._heading_deg, picture.settings.heading_deg, 0.0
        part = video(picture, next(known for known in headings if known is not None), tracking)
        pixels, cells = len(part["frame"]) * part["columns"], len(picture.frame) * picture.cells
        self._pixels -= max(pixels, cells / CELLS_PER_PIXEL, LEAST_PIXELS)
        if picture.settings.integration == "doppler" and now >= self._next_map:
            part["doppler"] = doppler_map(picture)
            interval_s = max(1 / MAPS_PER_S, picture.pulses * picture.cells / MAP_CELLS_PER_S)
            self._next_map = now + interval_s
        return part


def profile(picture: Picture) -> Part:
    """The last dwell and its threshold. Blanked cells are None."""
    last, step = len(picture.frame) - 1, _step(picture.cells, PROFILE_POINTS)
    threshold = picture.thresholds(last)
    level = np.where(np.isposinf(threshold), -np.inf, picture.video_at(last, slice(None)))
    groups = np.pad(level, (0, -len(level) % step), constant_values=-np.inf).reshape(-1, step)
    kept = np.arange(0, len(level), step) + groups.argmax(axis=1)
    rows = _in_display_units(np.array([level[kept], threshold[kept]]), picture).round(1)
    power_db, threshold_db = np.where(np.isfinite(rows), rows, None).tolist()  # type: ignore[call-overload]
    return {"step": step, "power_db": power_db, "threshold_db": threshold_db}


def video(picture: Picture, heading_deg: float, tracking: Tracking | None) -> Part:
    """Every dwell's levels, detections and land, and what is needed to place them."""
    dwells, settings = len(picture.frame), picture.settings
    steps = _step(dwells, VIDEO_ROWS), _step(picture.cells, VIDEO_COLUMNS)
    levels = _strongest_levels(picture, steps)
    detected = np.zeros(levels.shape, bool)
    detected[picture.dwell // steps[0], picture.cell // steps[1]] = True
    middle = np.minimum(np.arange(0, dwells, steps[0]) + steps[0] // 2, dwells - 1)
    part = {
        "columns": levels.shape[1],
        "step": steps[1],
        "frame": picture.frame[middle].tolist(),
        **_as_bytes(levels, picture),
        "detected": _text(np.packbits(detected)),
    }
    land = np.zeros_like(detected) if picture.land is None else _strongest(picture.land, steps)
    if picture.azimuth_deg is not None:
        bearing_deg = (picture.azimuth_deg[middle] + heading_deg) % 360
        part |= {"bearing_deg": bearing_deg.round(2).tolist(), "heading_deg": heading_deg}
        if tracking is not None:  # it also knows patchy land, and land seen from a moving ship
            cells = np.arange(0, picture.cells, steps[1])
            range_m = settings.range_m(cells)
            land = land | tracking.land_at(bearing_deg[:, None], range_m)
    if land.any():
        part["land"] = _text(np.packbits(land))
    part["settings"] = {
        name: value
        for name in ("range_start_m", "range_step_m", "prf_hz", "carrier_hz", "track")
        if (value := getattr(settings, name))
    }
    return part


def doppler_map(picture: Picture) -> Part:
    """The last dwell's power against range, with a row for each Doppler frequency."""
    doppler_hz, power = picture.range_doppler(len(picture.frame) - 1)
    steps = _step(len(power), MAP_BINS), _step(picture.cells, MAP_COLUMNS)
    levels, bin_hz = _strongest(power, steps), float(doppler_hz[1] - doppler_hz[0])
    return {
        "columns": levels.shape[1],
        "step": steps[1],
        "first_hz": float(doppler_hz[0]) + bin_hz * (steps[0] - 1) / 2,
        "step_hz": bin_hz * steps[0],
        **_as_bytes(levels, picture),
    }


def _step(length: int, most: int) -> int:
    return -(-length // most)


def _strongest_levels(picture: Picture, steps: tuple[int, int]) -> NDArray[Any]:
    """A few dwells at a time, since all the levels of a large block would double its memory."""
    dwells = steps[0] * _step(CELLS_AT_ONCE, steps[0] * picture.cells)
    pieces = (
        picture.video_at(slice(first, first + dwells), slice(None))
        for first in range(0, len(picture.frame), dwells)
    )
    return np.concatenate([_strongest(piece, steps) for piece in pieces])


def _strongest(image: NDArray[Any], steps: tuple[int, int]) -> NDArray[Any]:
    """The maximum of each block of so many rows and columns."""
    for axis, step in enumerate(steps):
        if step > 1:
            image = np.maximum.reduceat(image, np.arange(0, image.shape[axis], step), axis)
    return image


def _in_display_units(levels: NDArray[Any], picture: Picture) -> NDArray[Any]:
    if picture.in_counts:
        return levels
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(10 * np.log10(levels))


def _as_bytes(levels: NDArray[Any], picture: Picture) -> Part:
    """Levels as ``offset + scale * byte``. Byte 0 stands for no echo, or one too weak to show."""
    levels = _in_display_units(levels, picture)
    top = float(np.nan_to_num(levels.max(), neginf=0, posinf=400))
    if picture.in_counts:
        offset = min(float(levels.min()), 0.0)
        scale = max((top - offset) / 255, 1.0) if top - offset > 1 else 1 / 255
    else:
        offset, scale = float(np.ceil(top)) - 255 * DB_PER_LEVEL, DB_PER_LEVEL
    levels = (levels - offset) * (1 / scale) + 0.5
    codes = levels.clip(0, 255, out=levels).astype(np.uint8)
    return {"offset": offset, "scale": scale, "levels": _text(codes)}


def _text(array: NDArray[np.uint8]) -> str:
    return b64encode(array.tobytes()).decode()
