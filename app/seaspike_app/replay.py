"""Cutting a recording into messages, each of which says where in the recording it lies."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.client import Message
from seaspike.settings import Settings

Blocks = Iterable[NDArray[Any]]

_PACED_MESSAGE_S = 0.02
_FALSE_ALARMS = 20_000  # expected in one message: well under what the service lets a result hold


@dataclass(frozen=True)
class Replay:
    """How to send. ``time`` and ``azimuth_deg`` are those of the recording's first frame.

    A plot ends with its message, so messages are as long as they can be without making frames
    wait: the reader's chunks at full speed, and 20 ms of frames at a ``rate``.
    """

    settings: Settings
    block: int | None = None
    rate: float | None = None
    time: float | None = None
    azimuth_deg: float | None = None

    def messages(self, chunks: Blocks) -> Iterator[Message]:
        """Messages with ids such as ``frames-0-767-a41f03c2``, whose end is this replay's own."""
        chunks = _regroup(chunks, self.block) if self.block else self._split(chunks)
        run, first, start = secrets.token_hex(4), 0, None
        for frames in _isolate_faults(chunks):
            last = first + len(frames) - 1
            if self.rate:
                start = start or monotonic()
                sleep(max(0, start + last / self.rate - monotonic()))
            yield Message(
                frames,
                id=f"frames-{first}-{last}-{run}",
                time=self._time_of(first),
                azimuth_deg=self._azimuth_of(first),
            )
            first = last + 1

    def _split(self, chunks: Blocks) -> Blocks:
        for chunk in chunks:
            most = _FALSE_ALARMS / (self.settings.pfa * chunk.shape[1])
            size = max(1, int(min(most, (self.rate or np.inf) * _PACED_MESSAGE_S)))
            yield from np.split(chunk, range(size, len(chunk), size))

    def _time_of(self, frame: int) -> float | None:
        if self.time is None or self.settings.prf_hz is None:
            return None
        return self.time + frame / self.settings.prf_hz

    def _azimuth_of(self, frame: int) -> float | None:
        if (step := self.settings.azimuth_step_deg) is None:
            return self.azimuth_deg
        return ((self.azimuth_deg or 0.0) + frame * step) % 360


def _regroup(chunks: Blocks, size: int) -> Blocks:
    held: list[NDArray[Any]] = []
    missing = size
    for chunk in chunks:
        while len(chunk) >= missing:
            yield np.concatenate([*held, chunk[:missing]])
            held, chunk, missing = [], chunk[missing:], size
        if len(chunk):
            held.append(chunk)
            missing -= len(chunk)
    if held:
        yield np.concatenate(held)


def _isolate_faults(chunks: Blocks) -> Blocks:
    """Give frames that are not finite messages of their own, so that no others are refused."""
    for chunk in chunks:
        finite = np.asarray(np.isfinite(chunk).all(axis=1))
        yield from np.split(chunk, np.flatnonzero(finite[1:] != finite[:-1]) + 1)
