"""The in-process queue, for workers that are threads of the API process.

Such a worker cannot be lost without the queue, so this one counts no losses.
"""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock

from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import Answer, Batch, Cursor, Processed, Reply
from seaspike_workers.queues.interface import RENEW_S, Inbox, Keyed, Status, StreamState
from seaspike_workers.queues.local_feeds import LocalFeeds


class LocalQueue:
    def __init__(self) -> None:
        self.feeds = LocalFeeds()
        self.leases: set[LocalLease] = set()
        self.inboxes: dict[str, SimpleQueue[Batch]] = {}
        self.unowned: SimpleQueue[tuple[str, SimpleQueue[Batch]]] = SimpleQueue()
        self.replies: asyncio.Queue[Reply] = asyncio.Queue()
        self.lock = Lock()  # over the inboxes

    async def send(
        self, batches: Sequence[tuple[str, Batch]], unowned: Sequence[str]
    ) -> list[tuple[int, QueueError]]:
        with self.lock:
            for stream, batch in batches:
                if stream not in self.inboxes:
                    self.inboxes[stream] = SimpleQueue()
                    self.unowned.put((stream, self.inboxes[stream]))
                self.inboxes[stream].put(batch)
        return []

    async def receive(self) -> list[Reply]:
        return [await self.replies.get()]

    async def withdraw(self, tickets: Sequence[int]) -> None:
        """They go with the inbox of the owner that did not answer."""

    async def find_owners(self, oldest: Mapping[str, int]) -> list[int]:
        return []

    async def disown(self, stream: str) -> None:
        with self.lock:
            self.inboxes.pop(stream, None)

    async def end_lease(self, worker: str) -> None:
        """A thread closes its own."""

    async def status(self) -> Status:
        self.feeds.drop_idle()
        return Status(b"", len(self.leases))

    async def swap_reports(self, report: bytes) -> list[bytes]:
        return []

    async def close(self) -> None:
        """There is no connection to close."""


class LocalLease:
    def __init__(self, queue: LocalQueue, loop: asyncio.AbstractEventLoop) -> None:
        self._queue, self._loop = queue, loop

    def renew(self, load: float) -> float | None:
        self._queue.leases.add(self)
        return None  # all workers here share the same cores, so there is nothing to even out

    def assignments(self) -> list[Inbox]:
        try:
            stream, batches = self._queue.unowned.get(timeout=RENEW_S)
        except Empty:
            return []
        return [LocalInbox(self._queue, stream, batches, self._reply)]

    def _reply(self, reply: Reply) -> None:
        with suppress(RuntimeError):  # the loop has closed, so nobody is waiting
            self._loop.call_soon_threadsafe(self._queue.replies.put_nowait, reply)

    def close(self) -> None:
        self._queue.leases.discard(self)


class LocalInbox:
    def __init__(
        self,
        queue: LocalQueue,
        stream: str,
        batches: SimpleQueue[Batch],
        reply: Callable[[Reply], None],
    ) -> None:
        self._queue, self.stream, self._batches, self._reply = queue, stream, batches, reply
        self._next: Batch | None = None
        self._snapshot: bytes | None = None
        self._since_snapshot: list[Processed] = []

    @property
    def _owned(self) -> bool:
        return self._queue.inboxes.get(self.stream) is self._batches

    def open(self, reclaim: bool) -> StreamState | None:
        return StreamState(*self._queue.feeds.keys(self.stream)) if self._owned else None

    def snapshot(self) -> bytes | None:
        return self._snapshot

    def since_snapshot(self) -> Iterator[Processed]:
        return iter(self._since_snapshot)

    def wait(self, wait_s: float) -> None:
        with suppress(Empty):
            self._next = self._batches.get(timeout=max(wait_s, 0))

    def take(self) -> Batch | None:
        batch, self._next = self._next, None
        return batch

    def commit(
        self,
        batch: Batch,
        answers: list[Answer],
        published: list[Keyed],
        head: Cursor,
        processed: bytes,
    ) -> None:
        if not self._owned:
            raise QueueError("the stream has another owner")
        if published:
            self._queue.feeds.append(self.stream, published, head, batch.keep)
        self._since_snapshot += batch.only(processed)
        self._reply((batch.ticket, answers))

    def checkpoint(self, snapshot: bytes | None) -> int:
        self._snapshot, self._since_snapshot = snapshot or self._snapshot, []
        return self._queue.feeds.oldest(self.stream)

    def result_at(self, cursor: Cursor) -> bytes | None:
        found = self._queue.feeds.after(self.stream, cursor._replace(number=cursor.number - 1), 1)
        return found[0].result if found and found[0].cursor == cursor else None

    def count_attempt(self, key: bytes) -> int:
        return 1

    def clear_attempts(self, key: bytes) -> None:
        pass

    def hand_over(self) -> None:
        raise NotImplementedError("no worker here reports another's load")

    def release(self, forget: bool) -> bool:
        with self._queue.lock:
            if self._owned and self._batches.empty():
                del self._queue.inboxes[self.stream]
            return not self._owned

    def close(self) -> None:
        pass
