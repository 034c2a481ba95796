"""Letting threads work one at a time, unless one is slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

BEATS = 8  # in a turn


class Turns:
    """A lock that lapses: a turn that keeps the next waiting for ``turn_s`` goes on beside it.

    Each such turn makes the next longer, or on a slow machine all would soon run at once. The wait
    is counted beat by beat, so that a pause of the whole process ends no turn.
    """

    def __init__(self, turn_s: float) -> None:
        self._beat_s = turn_s / BEATS
        self._line = Lock()  # held by the thread that is next
        self._running: set[Lock] = set()  # each is held until its turn ends
        self._newest = Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        ours = Lock()
        with self._line:
            for _ in range(BEATS * len(self._running)):
                if self._newest.acquire(timeout=self._beat_s):
                    break
            ours.acquire()
            self._running.add(ours)
            self._newest = ours
        try:
            yield
        finally:
            self._running.remove(ours)
            ours.release()
