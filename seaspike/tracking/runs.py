"""Runs: detections that follow one another along a dwell."""

from math import log10
from typing import Any

import numpy as np

from seaspike.kernels.compiling import lean_kernel
from seaspike.picture import Picture
from seaspike.tracking.rows import Floats, Rows

FLOOR_DB = 2.0  # the weight of a detection that only just passed

RUN = np.dtype(
    [
        ("line", "f8"),  # ascending: degrees swept, or any other coordinate across the runs
        ("first", "i4"),  # cell
        ("last", "i4"),
        ("gap", "i4"),  # the most empty cells, and
        ("reach", "f4"),  # the furthest along ``line``, over which it links to another
        ("group", "i4"),
        ("land", "?"),
        ("coast", "?"),  # it is of an echo, or a patch of the land map, too large for a ship
        ("time", "f8"),
        ("frame", "i8"),  # counted from the stream's first
        ("bearing", "f8"),  # true
        ("weight", "f4"),  # summed over its cells
        ("line_weight", "f4"),  # and over its echo's other runs in the same line
        ("centre", "f4"),  # cell
        ("margin", "f4"),  # the greatest weight
        ("peak", "f8"),  # the greatest level, in counts or dB
        ("doppler_hz", "f4"),
    ],
    align=True,
)


class Runs:
    """The runs that are not yet part of a finished echo."""

    def __init__(self) -> None:
        self.buffer = np.zeros(256, RUN)
        self.count = 0

    @property
    def rows(self) -> Rows:
        return self.buffer[: self.count]

    def add(
        self, picture: Picture, start: int, stop: int, line: Floats, bearing: Floats, frame: int
    ) -> None:
        """Add the runs of the dwells from ``start`` to before ``stop``.

        ``line`` and ``bearing`` have a value for every dwell, and ``frame`` is the message's first.

        A detection weighs its dB over the threshold, so that a hull counts for more than one
        glint on it. Thresholded video has no dB, and weighs its counts.
        """
        if not len(picture.cell):
            return
        if self.count + len(picture.cell) > len(self.buffer):
            buffer = np.zeros(2 * self.count + len(picture.cell), RUN)
            buffer[: self.count] = self.rows
            self.buffer = buffer
        db_per_count = (picture.db_per_count or 1.0) if picture.settings.in_counts else 0.0
        doppler_hz = picture.power if picture.doppler_hz is None else picture.doppler_hz
        self.count = _gather(
            self.buffer,
            self.count,
            (start, stop, frame),
            (picture.dwell, picture.cell, picture.power, picture.threshold, doppler_hz),
            (line, bearing, picture.time, picture.frame),
            db_per_count,
        )

    def state(self) -> bytes:
        return self.rows.tobytes()

    def restore(self, state: bytes) -> None:
        self.buffer = np.frombuffer(bytearray(state), RUN)
        self.count = len(self.buffer)


def db_per_level(picture: Picture) -> float:
    """The dB in one unit of a run's ``peak``; 0 for thresholded video, whose levels say little."""
    if not picture.in_counts:
        return 1.0
    return picture.db_per_count or 0.0


@lean_kernel
def _gather(
    runs: Rows,
    count: int,
    limits: tuple[int, int, int],
    detections: tuple[Any, ...],
    dwells: tuple[Any, ...],
    db_per_count: float,
) -> int:
    start, stop, first_frame = limits
    dwell, cell, level, threshold, doppler_hz = detections
    line, bearing, time, frame = dwells
    i, end = 0, len(dwell)
    while i < end:  # to the first detection of dwell ``start``
        middle = (i + end) // 2
        i, end = (middle + 1, end) if dwell[middle] < start else (i, middle)
    while i < len(dwell) and dwell[i] < stop:
        d, first, best = dwell[i], i, i
        total = moment = margin = 0.0
        while i < len(dwell) and dwell[i] == d and cell[i] - cell[first] == i - first:
            if db_per_count:
                weight = FLOOR_DB + (level[i] - threshold[i]) * db_per_count
            else:
                weight = FLOOR_DB + 10 * log10(min(level[i] / threshold[i], 1e12))
            weight = weight if weight > FLOOR_DB else FLOOR_DB
            total += weight
            moment += weight * cell[i]
            margin = max(margin, weight)
            best = i if level[i] > level[best] else best
            i += 1
        peak = level[best] if db_per_count else 10 * log10(max(level[best], 1e-300))
        run = runs[count]
        count += 1
        run["line"], run["bearing"], run["time"] = line[d], bearing[d], time[d]
        run["frame"], run["first"], run["last"] = first_frame + frame[d], cell[first], cell[i - 1]
        run["weight"], run["centre"], run["margin"] = total, moment / total, margin
        run["peak"], run["doppler_hz"], run["land"] = peak, doppler_hz[best], False
        run["coast"] = False
    return count
