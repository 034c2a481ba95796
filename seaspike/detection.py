"""The calls that detect: on an array, on a long recording, and on a stream."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from math import isfinite
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import SettingError
from seaspike.frames import as_block
from seaspike.memory import Memory
from seaspike.pieces import cores, map_on_cores, rebatch
from seaspike.results import Detections
from seaspike.settings import Estimator, Settings
from seaspike.stepping import step, work

__all__ = ["Detector", "detect", "detect_pieces", "step", "thresholds", "warm_up"]


def detect(iq: ArrayLike, **settings: Any) -> Detections:
    """Find the cells of (cells,) or (frames, cells) samples that stand out from the clutter.

    Each cell of clutter is reported with probability ``pfa``, whatever the gain and the sea.
    The keywords are the fields of ``Settings``; none needs tuning. The cost is a few nanoseconds
    a cell, and large blocks use every core.
    """
    return step(b"", iq, Settings.parse(settings))[0]


def thresholds(iq: ArrayLike, **settings: Any) -> NDArray[np.float64]:
    """Every cell's threshold in ``detect``, in the input's power units; infinite where blanked.

    Where the samples have a DC offset, powers are measured from it.
    """
    block = as_block(iq)
    limits = np.full(block.shape, np.inf)
    work(block, Settings.parse(settings), [], thresholds=limits)
    return limits.reshape(np.shape(iq))


def detect_pieces(chunks: Iterable[NDArray[Any]], settings: Settings) -> Iterator[Detections]:
    """Detect in a long input that arrives as (frames, cells) chunks of any size.

    ``concatenate`` of what this yields equals ``detect`` of the whole input.
    """

    def numbered() -> Iterator[tuple[int, NDArray[Any]]]:
        first = 0
        for piece in rebatch(chunks):
            yield first, as_block(piece)
            first += len(piece)

    def detect_piece(item: tuple[int, NDArray[Any]]) -> Detections:
        first, piece = item
        turned = settings.azimuth_step_deg * first if settings.azimuth_step_deg else None
        return work(piece, settings, [], turned, first_frame=first).detections(piece, settings)

    pieces = numbered()
    while batch := list(islice(pieces, 2 * cores())):
        yield from map_on_cores(detect_piece, batch)


class Detector:
    """``detect`` for a stream: it remembers the clutter, so single frames do as well as blocks.

    Takes the keywords of ``detect``. Results have ``warming_up`` set until enough has been seen.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings.parse(settings)
        self.memory = Memory()

    def process(
        self,
        iq: ArrayLike,
        *,
        time: float | datetime | None = None,
        azimuth_deg: float | None = None,
    ) -> Detections:
        """Detect in the next frame or frames, the first of which has this time and azimuth."""
        time = time.timestamp() if isinstance(time, datetime) else time
        if not abs(time or 0) < 1e10:
            raise SettingError(f"time must be a datetime or POSIX seconds, not {time}")
        if not isfinite(azimuth_deg or 0):
            raise SettingError(f"azimuth_deg must be finite, not {azimuth_deg}")
        block = as_block(iq)
        frames, cells = block.shape
        memory, recalled = self.memory.recall(self.settings, frames, cells, azimuth_deg)
        found, update = step(recalled, block, self.settings, time=time, azimuth_deg=azimuth_deg)
        self.memory = memory.merged(update)
        return found


def warm_up() -> None:
    """Compile or load every kernel and network that detection can need."""
    from seaspike.clutter.shape import estimate_shape

    frame = np.random.default_rng(0).normal(0.5, size=1024).view(complex)  # with a DC offset
    frame[0] = 100
    detector = Detector()
    for frames in np.tile(frame, (128, 1)), frame, frame:  # the last has nothing to teach
        detector.process(frames).to_dict()
    for estimator in get_args(Estimator):
        detect(frame, estimator=estimator)
        estimate_shape(frame, method=estimator)
