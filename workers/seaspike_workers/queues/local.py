"""The in-process queue, for workers that are threads of the API process."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue

from seaspike_workers.jobs import Bytes
from seaspike_workers.queues.interface import (
    UNUSED_FEED_S,
    WAIT_S,
    Census,
    Cursor,
    Entry,
    Keyed,
    Retention,
)


class LocalQueue:
    def __init__(self) -> None:
        self.parcels: SimpleQueue[tuple[int, list[Bytes]]] = SimpleQueue()
        self.workers: set[LocalSource] = set()
        self.replies: asyncio.Queue[tuple[int, Bytes]] = asyncio.Queue()

    async def send(self, parcels: Sequence[tuple[int, list[Bytes]]]) -> None:
        for parcel in parcels:
            self.parcels.put(parcel)

    async def receive(self) -> list[tuple[int, Bytes]]:
        return [await self.replies.get()]

    async def withdraw(self) -> None:
        with suppress(Empty):
            while True:
                self.parcels.get_nowait()

    async def census(self) -> Census:
        return Census(b"", len(self.workers))

    async def swap_notes(self, note: bytes) -> list[bytes]:
        return []

    async def close(self) -> None:
        await self.withdraw()


class LocalSource:
    def __init__(self, queue: LocalQueue, loop: asyncio.AbstractEventLoop) -> None:
        self._queue, self._loop = queue, loop
        self._ticket = 0

    def join(self) -> None:
        self._queue.workers.add(self)

    def take(self) -> bytes | None:
        try:
            self._ticket, pieces = self._queue.parcels.get(timeout=0.2)
        except Empty:
            return None
        return b"".join(pieces)

    def finish(self, reply: list[Bytes]) -> None:
        answer = self._ticket, b"".join(reply)
        with suppress(RuntimeError):  # the loop has closed, so nobody is waiting
            self._loop.call_soon_threadsafe(self._queue.replies.put_nowait, answer)

    def close(self) -> None:
        self._queue.workers.discard(self)


@dataclass
class _Feed:
    head: Cursor
    expires: float = 0.0
    size: int = 0
    entries: deque[tuple[bytes, Entry]] = field(default_factory=deque)
    by_key: dict[bytes, Entry] = field(default_factory=dict)
    grown: asyncio.Event = field(default_factory=asyncio.Event)

    def add(self, key: bytes, result: bytes) -> tuple[Cursor, bytes | None]:
        if key in self.by_key:
            return self.by_key[key]
        self.head = Cursor(self.head.epoch, self.head.number + 1)
        entry = Entry(self.head, result)
        self.entries.append((key, entry))
        self.size += len(result)
        if key:
            self.by_key[key] = entry
        return self.head, None

    def trim(self, keep: Retention) -> None:
        while len(self.entries) > 1 and (len(self.entries) > keep.results or self.size > keep.size):
            key, entry = self.entries.popleft()
            self.size -= len(entry.result)
            self.by_key.pop(key, None)


class LocalFeeds:
    def __init__(self) -> None:
        self._feeds: dict[str, _Feed] = {}
        self._swept = 0.0

    def _open(self, stream: str, idle_s: int) -> _Feed:
        now = time.monotonic()
        if now > self._swept + 1:
            self._feeds = {name: f for name, f in self._feeds.items() if f.expires > now}
            self._swept = now
        if stream not in self._feeds:
            self._feeds[stream] = _Feed(Cursor(time.time_ns() // 1000, 0))
        feed = self._feeds[stream]
        feed.expires = now + (idle_s if feed.entries else UNUSED_FEED_S)
        return feed

    async def head(self, stream: str, idle_s: int) -> Cursor:
        return self._open(stream, idle_s).head

    async def append(
        self, batches: dict[str, list[Keyed]], keep: Retention
    ) -> list[list[tuple[Cursor, bytes | None]]]:
        placed = []
        for stream, batch in batches.items():
            feed = self._open(stream, keep.idle_s)
            placed.append([feed.add(key, result) for key, result in batch])
            feed.trim(keep)
            feed.expires = time.monotonic() + keep.idle_s
            feed.grown.set()
        return placed

    async def read(self, stream: str, after: Cursor, count: int, wait: bool = False) -> list[Entry]:
        feed = self._feeds.get(stream)
        if feed is None or feed.head.epoch != after.epoch:
            return []
        if wait and feed.head <= after:
            feed.grown.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(WAIT_S):
                    await feed.grown.wait()
        behind = min(max(feed.head.number - after.number, 0), len(feed.entries))
        newest_first = islice(reversed(feed.entries), max(behind - count, 0), behind)
        return [entry for _, entry in newest_first][::-1]

    def reader(self) -> "LocalFeeds":
        return self

    async def close(self) -> None:
        """There is no connection to close."""
