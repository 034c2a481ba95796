"""Detection: one pure step, and the calls that loop over it."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import InputError
from seaspike.frames import as_frames
from seaspike.memory import Memory
from seaspike.results import Detections, Preview, Zone
from seaspike.settings import Settings


def thresholds(iq: ArrayLike, **settings: Any) -> NDArray[np.float64]:
    """Every cell's threshold, in the input's power units: cell averaging in Gaussian noise."""
    given = Settings.parse(settings)
    power = np.abs(as_frames(iq, given.values)).astype(np.float64) ** 2
    if power.shape[1] < 8:
        raise InputError(f"a frame needs at least 8 cells, not {power.shape[1]}")
    taps = np.r_[np.ones(32), np.zeros(5), np.ones(32)]
    count = np.convolve(np.ones(power.shape[1]), taps)[34:-34]
    total = np.array([np.convolve(row, taps)[34:-34] for row in power])
    return np.reshape(total * (given.pfa ** (-1 / count) - 1), np.shape(iq))


def step(
    recalled: bytes,
    iq: ArrayLike,
    settings: Settings,
    *,
    time: float | None = None,
    azimuth_deg: float | None = None,
    preview: bool = False,
) -> tuple[Detections, bytes]:
    """Detect in frames, given ``Memory.recall``; return the result and the memory's update."""
    power = np.abs(as_frames(iq, settings.values)).astype(np.float64) ** 2
    limit = thresholds(iq, **settings.model_dump()).reshape(power.shape)
    frame, cell = np.nonzero(power > limit)
    frames, cells = power.shape
    zones = [Zone(0, cells - 1, settings.shape or 100.0)] if power.any() else []
    found = Detections(frame, cell, power[frame, cell], limit[frame, cell], frames, cells, zones,
                       settings, not recalled, time, azimuth_deg)  # fmt: skip
    if preview:
        every = -(-cells // 512)
        rows = (10 * np.log10(x[-1, ::every] + 1e-30).round(1) for x in (power, limit))
        found.preview = Preview(every, *(row.tolist() for row in rows))
    return found, b"seen"


def detect(iq: ArrayLike, **settings: Any) -> Detections:
    """Find targets in (cells,) or (frames, cells) samples."""
    found = step(b"", iq, Settings.parse(settings))[0]
    found.warming_up = False
    return found


def detect_pieces(chunks: Iterable[NDArray[Any]], settings: Settings) -> Iterator[Detections]:
    """Detect in a long input that arrives as (frames, cells) chunks of any size.

    ``concatenate`` of what this yields equals ``detect`` of the whole input.
    """
    yield detect(np.concatenate(list(chunks)), **settings.model_dump())


def warm_up() -> None:
    """Compile or load every kernel and network that detection can need."""
    detect(np.r_[1e3j, np.ones(99)]).to_dict()


class Detector:
    """``detect``, remembering the clutter between calls."""

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings.parse(settings)
        self.memory = Memory()

    def process(
        self, iq: ArrayLike, *, time: float | None = None, azimuth_deg: float | None = None
    ) -> Detections:
        """Detect in the stream's next frame or frames."""
        recalled = self.memory.recall(self.settings, len(np.atleast_2d(iq)), azimuth_deg)
        found, update = step(recalled, iq, self.settings, time=time, azimuth_deg=azimuth_deg)
        self.memory = self.memory.merged(update)
        return found
