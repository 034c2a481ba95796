"""What both queues offer. Any call may raise QueueError."""

import secrets
import socket
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import Answer, Batch, Cursor, Processed, Reply

UNUSED_FEED_S = 60  # how long an empty feed outlives its last reader
WAIT_S = 1  # the longest that a read waits for something to arrive
RENEW_S = 0.4  # the same for a worker, which must then renew its lease
STREAM_LOAD = 0.05  # what a stream adds to its worker's load, beside the cores that it keeps busy
TRIM_SHARE = 7 / 8  # of the largest feed that is kept, when all together are too large

Keyed = tuple[bytes, bytes]  # a result after its message's fingerprint, which may be empty


def unique_name() -> str:
    """For a worker or an API process."""
    return f"{socket.gethostname()}-{secrets.token_hex(6)}"


class Status(NamedTuple):
    epoch: bytes  # changes when the queue has lost what it held
    workers: int
    full: QueueError | None = None


class JobQueue(Protocol):
    """An API process's end of the queue."""

    async def send(
        self, batches: Sequence[tuple[str, Batch]], unowned: Sequence[str]
    ) -> list[tuple[int, QueueError]]:
        """Queue streams' batches, and find owners for streams that may have none.

        Returns the tickets of those for which there was no room.
        """

    async def receive(self) -> list[Reply]:
        """Wait for replies."""

    async def withdraw(self, tickets: Sequence[int]) -> None:
        """Drop batches whose answers nobody awaits."""

    async def find_owners(self, oldest: Mapping[str, int]) -> list[int]:
        """Give each of these streams that has no live owner to the least loaded worker.

        Each comes with its oldest unanswered ticket. Returns those that the queue has lost.
        """

    async def disown(self, stream: str) -> None:
        """Take a stream from an owner that does not answer."""

    async def end_lease(self, worker: str) -> None:
        """Free the streams of a worker that is known to have ended."""

    async def status(self) -> Status: ...

    async def swap_reports(self, report: bytes) -> list[bytes]:
        """Leave this process's report for a few seconds, and read those of its peers."""

    async def close(self) -> None: ...


class StreamState(NamedTuple):
    """What an owner finds in the queue."""

    head: Cursor  # of the stream's feed
    keys: list[bytes]  # the fingerprints of the results on it, oldest first
    reclaimed: bool = False  # the queue had lost the stream, so only its owner remembers it
    owner_was_lost: bool = False  # the one before this


class Inbox(Protocol):
    """An owner's end of one stream. Nothing that it writes has effect once it is disowned."""

    stream: str

    def open(self, reclaim: bool) -> StreamState | None:
        """None if the stream is another's, or if the queue lost it and it is not reclaimed."""

    def snapshot(self) -> bytes | None: ...

    def since_snapshot(self) -> Iterator[Processed]:
        """The messages that were processed and committed since the snapshot."""

    def wait(self, wait_s: float) -> None:
        """Until the next unanswered batch begins to arrive. Always call ``take`` next."""

    def take(self) -> Batch | None:
        """That batch, if it came in time."""

    def commit(
        self,
        batch: Batch,
        answers: list[Answer],
        published: list[Keyed],
        head: Cursor,
        processed: bytes,
    ) -> None:
        """Answer the batch last taken, and add results to the feed, which then ends at ``head``.

        ``processed`` has a 1 for each job that passed through the detector, and else a 0.
        """

    def checkpoint(self, snapshot: bytes | None) -> int:
        """Drop the answered batches, which a new snapshot covers, or with None the last one.

        Returns the number of the oldest result on the feed.
        """

    def result_at(self, cursor: Cursor) -> bytes | None: ...

    def count_attempt(self, key: bytes) -> int:
        """How often a message has been tried and not finished, this time included."""

    def clear_attempts(self, key: bytes) -> None: ...

    def hand_over(self) -> None:
        """Give the stream to the least loaded of the other workers."""

    def release(self, forget: bool) -> bool:
        """Give the stream up, and perhaps its memory, unless a batch has come."""

    def close(self) -> None: ...


class Lease(Protocol):
    """A worker's place in the queue."""

    def renew(self, load: float) -> float | None:
        """Be counted as alive for a little longer. Returns the least load of another worker."""

    def assignments(self) -> list[Inbox]:
        """The streams newly given to this worker, after a short wait."""

    def close(self) -> None: ...


class Entry(NamedTuple):
    cursor: Cursor
    result: bytes


class FeedStore(Protocol):
    """Each stream's recent results."""

    async def head(self, stream: str) -> Cursor:
        """Where the feed ends. Starts it if need be, and keeps its place but not its results."""

    async def read(self, stream: str, after: Cursor, count: int, wait: bool = False) -> list[Entry]:
        """The oldest entries kept beyond a cursor."""

    def reader(self) -> "FeedStore":
        """One that may wait without holding up anyone else."""

    async def close(self) -> None: ...
