"""Target numbers. A track's id grows for ever, and a format's number field is short."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import count
from typing import Any

from seaspike.errors import SettingError
from seaspike.tracking.track import Track

Tracks = Iterable[Track | Mapping[str, Any]]  # from a detector, or in their JSON form

SILENCE_S = 120  # a track that goes unreported for this long was lost, and we missed that report


class Numbering:
    """Gives each live track a number that no other has, under ``numbers`` while any is free.

    A track gets its own id if that number was never used. Otherwise it gets the number that has
    been free longest, so that a plotter does not join a new target's trail to an old one's.
    """

    def __init__(self, numbers: int, every_s: float) -> None:
        if not 0 <= every_s <= 3600:
            raise SettingError(f"every_s must be from 0 to 3600, not {every_s}")
        self._numbers, self._every_s = numbers, every_s
        self._unused = dict.fromkeys([*range(1, numbers), 0])
        self._freed: deque[int] = deque()
        self._freed_beyond: deque[int] = deque()
        self._unused_beyond = count(numbers)
        self._live: OrderedDict[int, tuple[int, Track]] = OrderedDict()  # as last reported

    def reports(self, tracks: Tracks) -> Iterator[tuple[int, Track]]:
        """The (number, track) pairs to send: one a track in ``every_s``, and every loss."""
        for track in map(_as_track, tracks):
            if track.id in self._live:
                number, last = self._live[track.id]
                if track.status != "lost" and abs(track.time - last.time) < self._every_s:
                    continue
            else:
                number = self._take(track.id)
            self._live[track.id] = number, track
            self._live.move_to_end(track.id)
            yield from self._end_silent(track.time)
            yield number, track
            if track.status == "lost":
                self._release(track.id)

    def _end_silent(self, now: float) -> Iterator[tuple[int, Track]]:
        while True:
            number, oldest = next(iter(self._live.values()))
            if abs(now - oldest.time) <= SILENCE_S + self._every_s:
                return
            self._release(oldest.id)
            yield number, oldest._replace(status="lost")

    def _take(self, id: int) -> int:
        if self._unused:
            number = id if id in self._unused else next(iter(self._unused))
            del self._unused[number]
            return number
        if freed := self._freed or self._freed_beyond:
            return freed.popleft()
        return next(self._unused_beyond)

    def _release(self, id: int) -> None:
        number, _ = self._live.pop(id)
        (self._freed if number < self._numbers else self._freed_beyond).append(number)


def _as_track(given: Track | Mapping[str, Any]) -> Track:
    if isinstance(given, Track):
        return given
    fields = {name: given[name] for name in Track._fields if name in given}
    if isinstance(fields["time"], str):
        fields["time"] = datetime.fromisoformat(fields["time"]).timestamp()
    return Track(**fields)
