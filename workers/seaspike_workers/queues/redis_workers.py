"""A worker's end of the queue on Redis: its lease, and the inbox of each stream that it owns."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, repeat

from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import Answer, Batch, Cursor, Processed, encode, unpack
from seaspike_workers.queues import redis_scripts as scripts
from seaspike_workers.queues.interface import RENEW_S, Inbox, Keyed, StreamState
from seaspike_workers.queues.redis_link import BlockingLink
from seaspike_workers.queues.redis_scripts import LEASES, PREFIX, SPARE_S

LARGE_BATCH = 8 << 20
_SIZE_BYTES = 4  # before the fingerprint, in a feed's ledger


class RedisLease:
    def __init__(self, url: str, name: str) -> None:
        self._url, self._link, self._name = url, BlockingLink(url, timeout_s=2), name
        self._last_assignment = b"0-0"

    def renew(self, load: float) -> float | None:
        least = self._link.call(scripts.RENEW(self._name, load))
        return None if least is None else float(least)

    def assignments(self) -> list[Inbox]:
        source = "STREAMS", f"{PREFIX}assigned:{self._name}", self._last_assignment
        # A few at a time, so that a crowd of new streams does not delay the lease's renewal.
        found = self._link.call(("XREAD", "COUNT", 4, "BLOCK", round(RENEW_S * 1000), *source))
        inboxes: list[Inbox] = []
        for self._last_assignment, (stream, owner) in found[0][1] if found else ():
            inboxes.append(RedisInbox(self._url, stream.decode(), owner))
        return inboxes

    def close(self) -> None:
        with suppress(QueueError):
            self._link.call(("ZREM", LEASES, self._name), ("ZREM", f"{PREFIX}loads", self._name))
        self._link.close()


class RedisInbox:
    def __init__(self, url: str, stream: str, owner: bytes) -> None:
        self.stream, self._link = stream, BlockingLink(url, timeout_s=5)
        self._who = stream, owner
        self._key = f"{PREFIX}inbox:{stream}"
        self._taken = b"0-0"  # the entry id of the last batch
        self._reply_to = b""
        self._settings = b"", b""  # the last long ones, after their key
        self._idle_s = SPARE_S

    def open(self, reclaim: bool) -> StreamState | None:
        found = self._link.call(scripts.OPEN(*self._who, int(reclaim)))
        if not found:
            return None
        head, ledger, reclaimed, lost, self._taken = found
        keys = [entry[_SIZE_BYTES:] for entry in ledger]
        return StreamState(Cursor.parse(head), keys, bool(reclaimed), bool(lost))

    def snapshot(self) -> bytes | None:
        saved: bytes | None = self._link.call(("GET", f"{PREFIX}snapshot:{self.stream}"))
        return saved

    def since_snapshot(self) -> Iterator[Processed]:
        answered, pairs = self._link.call(scripts.ANSWERED(*self._who))
        start, skipped = b"-", dict(zip(pairs[::2], pairs[1::2], strict=True))
        while found := self._link.call(("XRANGE", self._key, start, answered, "COUNT", 8)):
            for entry, (_, _, _, settings, _, packed) in found:
                yield from self._unpack(settings, packed).only(skipped.get(entry, repeat(1)))
            start = b"(" + entry

    def wait(self, wait_s: float) -> None:
        block = b"BLOCK", max(math.ceil(wait_s * 1000), 1)
        self._link.send((b"XREAD", b"COUNT", 1, *block, b"STREAMS", self._key, self._taken))
        self._link.await_last_reply()

    def take(self) -> Batch | None:
        found = self._link.last_reply()
        if not found:
            return None
        self._taken, (_, self._reply_to, _, settings, _, packed) = found[0][1][0]
        if len(packed) > LARGE_BATCH:  # the parser keeps its own copy until it reads again
            self._link.call(("PING",))
        return self._unpack(settings, packed)

    def _unpack(self, settings: bytes, packed: bytes) -> Batch:
        if not settings.startswith(b"{"):
            if settings != self._settings[0] and (text := self._link.call(("GET", settings))):
                self._settings = settings, text
            settings = self._settings[1] if settings == self._settings[0] else b""
        batch = unpack(packed, settings)
        self._idle_s = batch.keep.idle_s
        return batch

    def commit(
        self,
        batch: Batch,
        answers: list[Answer],
        published: list[Keyed],
        head: Cursor,
        processed: bytes,
    ) -> None:
        skips = b"" if all(processed) else processed
        reply = self._taken, skips, self._reply_to, encode((batch.ticket, answers))
        feed = (*head, *batch.keep, *chain.from_iterable(published)) if published else ()
        self._link.send(scripts.COMMIT(*self._who, *reply, *feed))

    def checkpoint(self, snapshot: bytes | None) -> int:
        step = partial(scripts.CHECKPOINT, *self._who, self._idle_s)
        if snapshot:
            # In one write, so that the answered batches are gone before the next one comes.
            draft = b"%bdraft:%b:%b:" % (PREFIX.encode(), self._who[1], self._taken)
            draft += self.stream.encode()
            if oldest := self._link.call(("SET", draft, snapshot, "EX", 60), step(b"", draft)):
                return int(oldest)
        # A full Redis takes a snapshot only through the script, and it is by this that it empties.
        return int(self._link.call(step(snapshot or b"", b"")))

    def result_at(self, cursor: Cursor) -> bytes | None:
        key = f"{PREFIX}results:{self.stream}"
        found = self._link.call(("XRANGE", key, str(cursor), str(cursor)))
        return found[0][1][1] if found else None

    def count_attempt(self, key: bytes) -> int:
        return int(self._link.call(scripts.COUNT_ATTEMPT(*self._who, _attempts(key))))

    def clear_attempts(self, key: bytes) -> None:
        self._link.call(("DEL", _attempts(key)))

    def hand_over(self) -> None:
        self._link.call(scripts.HAND_OVER(*self._who))

    def release(self, forget: bool) -> bool:
        return bool(self._link.call(scripts.RELEASE(*self._who, int(forget))))

    def close(self) -> None:
        self._link.close()


def _attempts(key: bytes) -> str:
    return f"{PREFIX}attempts:{key.hex()}"
