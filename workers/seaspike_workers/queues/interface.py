"""What both queues offer. Any call may raise QueueError."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from seaspike_workers.jobs import Bytes

UNUSED_FEED_S = 60  # how long a feed with no result outlives its last reader
WAIT_S = 1  # the longest that a read waits for something to arrive


class Census(NamedTuple):
    """Who is there. ``epoch`` changes when the queue has lost what it held."""

    epoch: bytes
    workers: int


class JobQueue(Protocol):
    """An API process's end of the queue."""

    async def send(self, parcels: Sequence[tuple[int, list[Bytes]]]) -> None:
        """Queue parcels, each under a ticket."""

    async def receive(self) -> list[tuple[int, Bytes]]:
        """Wait for replies, by ticket. An empty one means that the worker was lost."""

    async def withdraw(self) -> None:
        """Drop this process's parcels that have had no reply."""

    async def census(self) -> Census:
        """Count the live workers, and give up on the parcels of the others."""

    async def swap_notes(self, note: bytes) -> list[bytes]:
        """Leave this process's note for a few seconds, and read those of its peers."""

    async def close(self) -> None: ...


class JobSource(Protocol):
    """A worker's end of the queue. It holds one parcel at a time."""

    def join(self) -> None:
        """Be counted as alive, until ``close``."""

    def take(self) -> bytes | None:
        """The next parcel, or None after a short wait."""

    def finish(self, reply: list[Bytes]) -> None:
        """Answer the parcel that was taken."""

    def close(self) -> None: ...


class Cursor(NamedTuple):
    """A place on a feed. Results count from 1; a feed that starts afresh has a new epoch."""

    epoch: int
    number: int

    def __str__(self) -> str:
        return f"{self.epoch}-{self.number}"


class Entry(NamedTuple):
    cursor: Cursor
    result: bytes


class Retention(NamedTuple):
    """How much of a feed is kept. Its newest result always is, until the feed has been idle."""

    results: int
    size: int
    idle_s: int


Keyed = tuple[bytes, bytes]  # (key, result); the key is empty where there is none


class FeedReader(Protocol):
    async def read(self, stream: str, after: Cursor, count: int, wait: bool = False) -> list[Entry]:
        """The oldest entries kept beyond a cursor."""

    async def close(self) -> None: ...


class FeedStore(FeedReader, Protocol):
    """Each stream's recent results."""

    async def head(self, stream: str, idle_s: int) -> Cursor:
        """Where the feed ends. Starts it if need be, and keeps it from expiring."""

    async def append(
        self, batches: dict[str, list[Keyed]], keep: Retention
    ) -> list[list[tuple[Cursor, bytes | None]]]:
        """Add results to feeds, and give their cursors.

        One whose key is on its feed already is not added: it gets the earlier one's cursor and
        result.
        """

    def reader(self) -> FeedReader:
        """A reader that may wait without holding up anyone else."""
