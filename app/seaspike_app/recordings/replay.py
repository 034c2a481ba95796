"""Cutting a recording into messages, each of which says where in the recording it lies."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from time import monotonic, sleep, time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.client import Message
from seaspike_app.recordings.playback import Playback

Blocks = Iterable[NDArray[Any]]

_join: Callable[[list[NDArray[Any]]], NDArray[Any]] = np.ma.concatenate
_PACED_MESSAGE_S = 0.02
_DETECTIONS = 20_000  # expected in one message: well under what the service lets a result hold
_ECHOES = 0.2  # the share of thresholded video that this allows for, with the same margin


@dataclass(frozen=True)
class Replay:
    """How to send. ``time`` is that of the recording's first frame.

    A plot ends with its message, so messages are as long as they can be without making frames
    wait: the reader's chunks at full speed, and 20 ms of frames at a ``rate``.
    """

    playback: Playback
    block: int | None = None
    rate: float | None = None
    time: float | None = None

    def messages(self, chunks: Blocks) -> Iterator[Message]:
        """Messages with ids such as ``frames-0-767-a41f03c2``, whose end is this replay's own."""
        chunks = _regroup(chunks, self.block) if self.block else self._split(chunks)
        run, first, start = secrets.token_hex(4), 0, None
        for frames in _isolate_faults(chunks):
            last = first + len(frames) - 1
            if self.rate:
                start = start or monotonic()
                sleep(max(0, start + last / self.rate - monotonic()))
            fields = self.playback.message(first, len(frames))
            fields["time"] = self._time_of(first, fields.get("time"))
            yield Message(frames, id=f"frames-{first}-{last}-{run}", **fields)
            first = last + 1

    def _split(self, chunks: Blocks) -> Blocks:
        settings = self.playback.settings
        share = _ECHOES if settings.values == "thresholded" else settings.pfa
        for chunk in self.playback.cut(chunks) if self.playback.needs_short_messages else chunks:
            most = _DETECTIONS / (share * chunk.shape[1])
            size = max(1, int(min(most, (self.rate or np.inf) * _PACED_MESSAGE_S)))
            yield from np.split(chunk, range(size, len(chunk), size))

    def _time_of(self, frame: int, logged: float | None) -> float | None:
        settings = self.playback.settings
        if logged is not None:
            since_start_s = logged - float(self.playback.per_frame["time"][0])
            return logged if self.time is None else self.time + since_start_s
        if self.time is not None and settings.prf_hz is not None:
            return self.time + frame / settings.prf_hz
        # Tracks need a clock, and frames cannot be counted for one if some may expire.
        return time() if settings.track and (settings.max_age_s or not settings.prf_hz) else None


def _regroup(chunks: Blocks, size: int) -> Blocks:
    held: list[NDArray[Any]] = []
    missing = size
    for chunk in chunks:
        while len(chunk) >= missing:
            yield _join([*held, chunk[:missing]])
            held, chunk, missing = [], chunk[missing:], size
        if len(chunk):
            held.append(chunk)
            missing -= len(chunk)
    if held:
        yield _join(held)


def _isolate_faults(chunks: Blocks) -> Blocks:
    """Give frames that are not finite messages of their own, so that no others are refused."""
    for chunk in chunks:
        finite = np.asarray(np.ma.filled(np.isfinite(chunk), True).all(axis=1))
        yield from np.split(chunk, np.flatnonzero(finite[1:] != finite[:-1]) + 1)
