"""Following a stream's results.

One reader a stream serves all of its subscribers. A subscriber is only a cursor, with no buffer
of its own: one that stalls costs nothing, and finds a gap if the history has moved on.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import islice
from typing import NamedTuple

from seaspike.wakeup import Wakeup
from seaspike_app.config import MIB
from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import Cursor
from seaspike_workers.queues.interface import Entry, FeedStore

READ_COUNT = 256
RECENT_RESULTS = 1024
RECENT_BYTES = MIB
RETRY_S = 0.25
OFFERS_LAPSE_S = 0.01
BEGINNING = Cursor(0, 0)  # stands for the start of whichever feed a stream has now


class Gap(NamedTuple):
    """Results were skipped. ``missed`` is None where the whole history was lost."""

    after: Cursor
    cursor: Cursor  # where the feed goes on from
    missed: int | None

    def to_dict(self) -> dict[str, str | int | None]:
        return {
            "reason": "history_lost" if self.missed is None else "too_slow",
            "missed": self.missed,
            "after": str(self.after),
            "cursor": str(self.cursor),
        }


def lost_history(after: Cursor, head: Cursor) -> Gap | None:
    """The gap, if a cursor is not from the feed that now ends at ``head``."""
    if after.epoch == head.epoch and after.number <= head.number:
        return None
    return Gap(after, Cursor(head.epoch, 0), None)


def skipped(after: Cursor, entries: list[Entry]) -> Gap | None:
    """The gap, if entries do not begin straight after a cursor."""
    if not entries or entries[0].cursor.number == after.number + 1:
        return None
    before = entries[0].cursor.number - 1
    return Gap(after, Cursor(after.epoch, before), before - after.number)


class _Tail:
    """The newest entries of one feed."""

    def __init__(self, stream: str, head: Cursor) -> None:
        self.stream, self.head = stream, head
        self.wakeups: set[Wakeup] = set()  # one for each subscriber
        self._recent: deque[Entry] = deque()  # consecutive, and ending at the head
        self._size = 0
        self._offered = False

    async def follow(self, store: FeedStore) -> None:
        reader = store.reader()
        try:
            while True:
                try:
                    self.observe(await reader.head(self.stream))
                    while entries := await reader.read(self.stream, self.head, READ_COUNT, True):
                        for entry in entries:
                            self._add(entry, may_skip=True)
                        while self._offered:
                            self._offered = False
                            await asyncio.sleep(OFFERS_LAPSE_S)
                except QueueError:
                    await asyncio.sleep(RETRY_S)
        finally:
            await reader.close()

    def observe(self, head: Cursor) -> None:
        """Start again if the feed has."""
        if head.epoch != self.head.epoch:
            self._recent, self._size = deque(), 0
            self._move(head)

    def offer(self, entry: Entry) -> None:
        """Take a result that this process has just been sent, unless others' come before it.

        While such offers keep coming there is no need to read the store, which saves a trip.
        """
        self._add(entry, may_skip=False)
        self._offered = entry.cursor == self.head

    def _add(self, entry: Entry, may_skip: bool) -> None:
        """Take an entry that is new. If it is not the next, those before it are of no use."""
        ahead = entry.cursor.number - self.head.number
        if entry.cursor.epoch != self.head.epoch or ahead < 1 or (ahead > 1 and not may_skip):
            return
        if ahead > 1:
            self._recent, self._size = deque(), 0
        self._recent.append(entry)
        self._size += len(entry.result)
        while len(self._recent) > (1 if self._size > RECENT_BYTES else RECENT_RESULTS):
            self._size -= len(self._recent.popleft().result)
        self._move(entry.cursor)

    def _move(self, head: Cursor) -> None:
        self.head = head
        for wakeup in self.wakeups:
            wakeup.set()

    def since(self, cursor: Cursor) -> list[Entry]:
        """Every entry after a cursor, or none if they are not all here."""
        behind = self.head.number - cursor.number
        if behind > len(self._recent):
            return []
        return list(islice(reversed(self._recent), behind))[::-1]


class Subscription:
    def __init__(self, tail: _Tail, store: FeedStore, cursor: Cursor, head: Cursor) -> None:
        self._tail, self._store = tail, store
        self._lost = lost_history(cursor, head)
        self.cursor, self.wakeup = cursor, Wakeup()

    async def next(self, count: int) -> tuple[Gap | None, list[Entry]]:
        """Wait for the next results, or for the news that some were missed, or both."""
        tail = self._tail
        while not self._lost:
            if self.cursor.epoch != tail.head.epoch:
                self._lost = lost_history(self.cursor, tail.head)
            elif self.cursor >= tail.head:
                await self.wakeup
            elif entries := tail.since(self.cursor) or await self._read_history(count):
                gap, self.cursor = skipped(self.cursor, entries), entries[-1].cursor
                return gap, entries
            else:
                await asyncio.sleep(RETRY_S)
        gap, self._lost = self._lost, None
        self.cursor = gap.cursor
        return gap, []

    async def _read_history(self, count: int) -> list[Entry]:
        try:
            return await self._store.read(self._tail.stream, self.cursor, count)
        except QueueError:
            return []


class Feeds:
    def __init__(self, store: FeedStore) -> None:
        self._store = store
        self._tails: dict[str, tuple[_Tail, asyncio.Task[None]]] = {}

    def published(self, stream: str, entry: Entry) -> None:
        if stream in self._tails:
            self._tails[stream][0].offer(entry)

    async def _locate(self, stream: str, after: Cursor | None) -> tuple[Cursor | None, Cursor]:
        head = await self._store.head(stream)
        return Cursor(head.epoch, 0) if after == BEGINNING else after, head

    @asynccontextmanager
    async def subscribe(self, stream: str, after: Cursor | None) -> AsyncIterator[Subscription]:
        """Follow a stream from a cursor, or from now."""
        after, head = await self._locate(stream, after)
        if stream not in self._tails:
            tail = _Tail(stream, head)
            self._tails[stream] = tail, asyncio.create_task(tail.follow(self._store))
        tail, following = self._tails[stream]
        tail.observe(head)
        subscription = Subscription(tail, self._store, after or head, head)
        tail.wakeups.add(subscription.wakeup)
        try:
            yield subscription
        finally:
            tail.wakeups.remove(subscription.wakeup)
            if not tail.wakeups:
                del self._tails[stream]
                following.cancel()
                await asyncio.wait([following])

    async def recent(
        self, stream: str, after: Cursor | None, limit: int
    ) -> tuple[Gap | None, list[Entry], Cursor]:
        """The results after a cursor, or the newest; any gap before them; the cursor after them."""
        after, head = await self._locate(stream, after)
        gap = lost_history(after, head) if after else None
        newest = Cursor(head.epoch, max(head.number - limit, 0))
        start = gap.cursor if gap else after or newest
        entries = await self._store.read(stream, start, limit)
        if after and not gap:
            gap = skipped(after, entries)
        return gap, entries, entries[-1].cursor if entries else start
