"""The job queue on Redis: one stream with a consumer group, and a reply list for each API process.

A worker holds a lease, which a thread renews however long a job takes. A parcel is given up on
only when its holder's lease has lapsed. Leases run on Redis's clock, so hosts need not agree.
"""

import asyncio
import secrets
import socket
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from threading import Event, Thread
from typing import Any, cast

from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import VERSION, Bytes
from seaspike_workers.queues.interface import WAIT_S, Census
from seaspike_workers.queues.redis_link import (
    CONNECT_S,
    SCRIPT,
    TIMEOUT_S,
    BlockingLink,
    Command,
    Link,
    checked,
)

PREFIX = f"seaspike:{VERSION}:"  # releases whose jobs differ never take each other's
JOBS, LEASES, EPOCH, NOTES = (PREFIX + name for name in ("jobs", "leases", "epoch", "notes"))
GROUP = "workers"
LEASE_MS = 2500
RENEW_S = 0.4
# Well under the lease: a frozen worker has left Redis's line of waiters before a parcel that was
# lost is sent again, so one frame cannot be lost to several of them in turn.
TAKE_MS = 500
REPLIES_KEPT_S = 60
NOTE_KEPT_MS = 5000
SLOWEST_BYTES_PER_S = 1e6
READS_AHEAD = 16  # asked for in one write; each is a wait for replies
_TICKET_BYTES = 8

_NOW = (
    SCRIPT
    + """
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
"""
)
_RENEW = _NOW + "redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])"
# A group that is missing was lost with its parcels, which a new epoch announces. It starts from 0,
# since more may have been queued in the meantime.
_JOIN = (
    SCRIPT
    + """
if redis.pcall('XGROUP', 'CREATE', KEYS[1], ARGV[1], 0, 'MKSTREAM').ok then
    redis.call('DEL', KEYS[2])
end
"""
)
_SETTLE = f"""
local function settle(jobs, id, replies, reply)
    redis.call('XDEL', jobs, id)
    redis.call('XACK', jobs, '{GROUP}', id)
    if replies then
        redis.call('RPUSH', replies, reply)
        redis.call('EXPIRE', replies, {REPLIES_KEPT_S})
    end
end
"""
_FINISH = SCRIPT + _SETTLE + "settle(KEYS[1], ARGV[1], KEYS[2], ARGV[2])"
_CENSUS = (
    _NOW
    + _SETTLE
    + """
local jobs, leases, group = KEYS[1], KEYS[2], ARGV[1]
local lapsed = redis.call('ZRANGE', leases, '-inf', now, 'BYSCORE')
redis.call('ZREMRANGEBYSCORE', leases, '-inf', now)
for _, held in ipairs(redis.pcall('XPENDING', jobs, group, '-', '+', 10000)) do
    local id, worker = held[1], held[2]
    if not redis.call('ZSCORE', leases, worker) then
        local entry = redis.call('XRANGE', jobs, id, id)[1]
        local fields = entry and entry[2] or {}
        settle(jobs, id, fields[2], fields[4])
    end
end
for _, worker in ipairs(lapsed) do redis.pcall('XGROUP', 'DELCONSUMER', jobs, group, worker) end
if redis.call('EXISTS', KEYS[3]) == 0 then redis.call('SET', KEYS[3], ARGV[2]) end
return {redis.call('GET', KEYS[3]), redis.call('ZCARD', leases)}
"""
)
_SWAP_NOTES = (
    _NOW
    + """
local all, others = redis.call('HGETALL', KEYS[1]), {}
for i = 1, #all, 2 do
    if struct.unpack('<d', all[i + 1]) < now then
        redis.call('HDEL', KEYS[1], all[i])
    elseif all[i] ~= ARGV[1] then
        others[#others + 1] = string.sub(all[i + 1], 9)
    end
end
redis.call('HSET', KEYS[1], ARGV[1], struct.pack('<d', now + ARGV[3]) .. ARGV[2])
return others
"""
)


def _unique_name() -> str:
    return f"{socket.gethostname()}-{secrets.token_hex(6)}"


class RedisQueue:
    def __init__(self, url: str) -> None:
        self._out, self._in, self._upkeep = Link(url), Link(url), Link(url)
        self._replies = f"{PREFIX}replies:{_unique_name()}"
        self._entries: dict[int, bytes | None] = {}  # the stream ids of unanswered tickets
        self._reads: deque[asyncio.Future[Any]] = deque()

    async def send(self, parcels: Sequence[tuple[int, list[Bytes]]]) -> None:
        commands: list[Command] = []
        size = 0
        for ticket, pieces in parcels:
            to = "to", self._replies, "ticket", ticket.to_bytes(_TICKET_BYTES)
            commands.append(("XADD", JOBS, "*", *to, "parcel", pieces))
            size += sum(map(len, pieces))
            self._entries[ticket] = None
        entries = await self._out.call(*commands, timeout_s=TIMEOUT_S + size / SLOWEST_BYTES_PER_S)
        for (ticket, _), entry in zip(parcels, entries, strict=True):
            if ticket in self._entries:  # the reply can overtake the receipt
                self._entries[ticket] = entry

    async def receive(self) -> list[tuple[int, Bytes]]:
        if not self._reads:
            read = "BLMPOP", WAIT_S, 1, self._replies, "LEFT", "COUNT", 64
            self._reads += (await self._in.open()).ask([read] * READS_AHEAD, TIMEOUT_S)
        try:
            popped = checked(await self._reads.popleft())
        except QueueError:
            self._reads.clear()
            await self._in.close()
            raise
        replies: list[tuple[int, Bytes]] = []
        for reply in popped[1] if popped else ():
            ticket = int.from_bytes(reply[:_TICKET_BYTES])
            self._entries.pop(ticket, None)
            replies.append((ticket, memoryview(reply)[_TICKET_BYTES:]))
        return replies

    async def withdraw(self) -> None:
        if entries := [entry for entry in self._entries.values() if entry]:
            await self._out.call(("XDEL", JOBS, *entries))
        self._entries.clear()

    async def census(self) -> Census:
        script = "EVAL", _CENSUS, 3, JOBS, LEASES, EPOCH, GROUP, secrets.token_hex(8)
        ((epoch, workers),) = await self._upkeep.call(script, timeout_s=CONNECT_S)
        return Census(self._upkeep.run_id + epoch, workers)

    async def swap_notes(self, note: bytes) -> list[bytes]:
        script = "EVAL", _SWAP_NOTES, 1, NOTES, self._replies, note, NOTE_KEPT_MS
        return list((await self._upkeep.call(script))[0])

    async def close(self) -> None:
        for link in (self._out, self._in, self._upkeep):
            await link.close()


class RedisSource:
    def __init__(self, url: str) -> None:
        self._url, self._link = url, BlockingLink(url)
        self._name = ""
        self._left = Event()
        self._renewer: Thread | None = None
        self._held: tuple[bytes, bytes, bytes] = b"", b"", b""
        self._unsent: list[Command] = []

    def join(self) -> None:
        # A new name each time: a parcel lost with the last connection lapses with the old one.
        self._name = _unique_name()
        self._link.call(("EVAL", _JOIN, 2, JOBS, EPOCH, GROUP), self._lease(LEASE_MS))
        self._left.clear()
        self._renewer = Thread(target=self._renew, name="lease", daemon=True)
        self._renewer.start()

    def _lease(self, lasts_ms: int) -> Command:
        return "EVAL", _RENEW, 1, LEASES, self._name, lasts_ms

    def _renew(self) -> None:
        link = BlockingLink(self._url, timeout_s=2)
        while not self._left.wait(RENEW_S):
            with suppress(QueueError):
                link.call(self._lease(LEASE_MS))
        with suppress(QueueError):
            link.call(self._lease(-1))
        link.close()

    def take(self) -> bytes | None:
        unsent, self._unsent = self._unsent, []
        read = "XREADGROUP", "GROUP", GROUP, self._name, "COUNT", 1, "BLOCK", TAKE_MS
        taken = self._link.call(*unsent, (*read, "STREAMS", JOBS, ">"))
        if not taken:
            return None
        entry, (_, reply_to, _, ticket, _, parcel) = taken[0][1][0]
        self._held = entry, reply_to, ticket
        return cast(bytes, parcel)

    def finish(self, reply: list[Bytes]) -> None:
        """The reply leaves in the same write as the next request for work."""
        entry, reply_to, ticket = self._held
        self._unsent = [("EVAL", _FINISH, 2, JOBS, reply_to, entry, [ticket, *reply])]

    def close(self) -> None:
        unsent, self._unsent = self._unsent, []
        try:
            if unsent:
                self._link.call(*unsent)
        finally:
            self._link.close()
            self._left.set()
            if self._renewer:
                self._renewer.join()
