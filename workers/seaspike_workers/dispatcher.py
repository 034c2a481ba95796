"""Getting each job to a worker and its reply back, whatever happens to workers and the queue.

Jobs wait here, not in the queue, which is given only enough to keep the workers busy. Streams
take turns to fill each parcel, so a flood on one delays another by a parcel or two.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count

import xxhash

from seaspike.bell import Bell
from seaspike_workers.errors import QueueError, ServiceError
from seaspike_workers.jobs import Bytes, Job, Reply, pack, unpack_replies
from seaspike_workers.queues.interface import JobQueue
from seaspike_workers.supervision import Crew

PARCEL_JOBS = 16
PARCEL_BYTES = 1 << 19
PARCELS_PER_WORKER = 2
CENSUS_S = 0.25
DEADLINE_S = 300
MAX_LOSSES = 3
SUSPECTS_KEPT = 1024
SUSPECT_KEPT_S = 600

log = logging.getLogger("seaspike")


@dataclass(slots=True)
class _Order:
    line: str
    job: Job
    on_reply: Callable[[Reply], None]
    losses: int = 0  # workers that were lost while they held it

    @property
    def fingerprint(self) -> int:
        job = self.job
        asked = repr((job.layout, job.task, job.settings)).encode()
        return xxhash.xxh3_128_intdigest(job.samples, xxhash.xxh3_64_intdigest(asked))

    def fail(self, error: ServiceError) -> None:
        self.on_reply(Reply(error=(error.code, str(error))))


class Dispatcher:
    def __init__(self, queue: JobQueue, crew: Crew) -> None:
        self._queue, self._crew = queue, crew
        self._waiting: dict[str, deque[_Order]] = {}  # in the order of their turns
        self._sent: dict[int, tuple[float, list[_Order]]] = {}
        self._suspects: dict[int, tuple[float, int]] = {}  # losses outlive a sender's retry
        self._tickets = count()
        self._can_send = Bell()
        self._must_withdraw = False
        self._epoch: bytes | None = None
        self._outage: QueueError | None = None
        self.workers = 0

    @property
    def trouble(self) -> ServiceError | None:
        """Why a frame could not be answered now."""
        if self._outage or self.workers:
            return self._outage
        if self._crew.starting:
            return ServiceError("no_workers", "no worker is ready yet: they are starting")
        return ServiceError("no_workers", "no worker is alive; start one with `seaspike worker`")

    @property
    def _refusal(self) -> ServiceError | None:
        return self._outage or (None if self.workers or self._crew.expected else self.trouble)

    def submit(self, line: str, job: Job, on_reply: Callable[[Reply], None]) -> None:
        """Call back exactly once with the job's reply. Jobs of one ``line`` share one turn."""
        order = _Order(line, job, on_reply)
        if self._suspects:
            order.losses = self._suspects.get(order.fingerprint, (0, 0))[1]
        self._enqueue(order)

    def _enqueue(self, order: _Order, *, first: bool = False) -> None:
        if order.losses >= MAX_LOSSES:
            detail = f"{MAX_LOSSES} workers were lost on this message, so it is not tried again"
            order.fail(ServiceError("worker_crashed", detail))
        elif not first and (refusal := self._refusal):
            order.fail(refusal)
        else:
            line = self._waiting.setdefault(order.line, deque())
            line.insert(0 if first else len(line), order)
            self._can_send.ring()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for loop in (self._send, self._receive, self._watch):
                group.create_task(loop())

    async def _send(self) -> None:
        while True:
            await self._can_send
            try:
                if self._must_withdraw:
                    await self._queue.withdraw()
                    self._must_withdraw = False
                await self._send_what_fits()
            except QueueError as error:
                self._lose_queue(error)

    async def _send_what_fits(self) -> None:
        parcels = []
        while self._waiting and len(self._sent) < PARCELS_PER_WORKER * self.workers:
            ticket, orders = next(self._tickets), self._fill_parcel()
            self._sent[ticket] = time.monotonic(), orders
            parcels.append((ticket, pack([order.job for order in orders])))
        if parcels:
            await self._queue.send(parcels)

    def _fill_parcel(self) -> list[_Order]:
        orders: list[_Order] = []
        size = 0
        while self._waiting and len(orders) < PARCEL_JOBS:
            name = next(iter(self._waiting))
            order = self._waiting[name][0]
            size += len(order.job.samples)
            # A suspect travels alone, so that a second loss is its own.
            if orders and (size > PARCEL_BYTES or order.losses or orders[0].losses):
                break
            line = self._waiting.pop(name)
            orders.append(line.popleft())
            if line:
                self._waiting[name] = line
        return orders

    async def _receive(self) -> None:
        while True:
            try:
                for ticket, parcel in await self._queue.receive():
                    self._deliver(ticket, parcel)
            except QueueError as error:
                self._lose_queue(error)
                await asyncio.sleep(CENSUS_S)

    def _deliver(self, ticket: int, parcel: Bytes) -> None:
        if ticket not in self._sent:  # from a worker that had been given up on
            return
        _, orders = self._sent.pop(ticket)
        if self._waiting:
            self._can_send.ring()
        if not parcel:
            self._retry(orders)
            return
        for order, reply in zip(orders, unpack_replies(parcel), strict=True):
            if order.losses:
                self._suspects.pop(order.fingerprint, None)
            order.on_reply(reply)

    def _retry(self, orders: list[_Order]) -> None:
        log.warning("a worker was lost with work in hand", extra={"messages": len(orders)})
        for order in reversed(orders):
            order.losses += 1
            self._suspects[order.fingerprint] = time.monotonic(), order.losses
            self._enqueue(order, first=True)

    async def _watch(self) -> None:
        deserted = False
        while True:
            await self.take_census()
            refusal = self._refusal
            if refusal and deserted:  # twice running, so that news of a lost parcel has come in
                self._abandon(refusal)
            deserted = refusal is not None
            self._expire()
            await asyncio.sleep(CENSUS_S if self.workers else CENSUS_S / 2)

    async def take_census(self) -> None:
        """Bring ``workers`` and ``trouble`` up to date."""
        try:
            epoch, workers = await self._queue.census()
        except QueueError as error:
            self._lose_queue(error)
            return
        if self._sent and epoch != self._epoch:
            self._abandon(QueueError("Redis lost the work that it held"))
        if self._outage or workers != self.workers:
            log.info("queue ready", extra={"workers": workers})
        self._epoch, self.workers, self._outage = epoch, workers, None
        self._can_send.ring()

    def _lose_queue(self, error: QueueError) -> None:
        if not self._outage:
            log.warning("queue unavailable", extra={"reason": str(error)})
        self._outage, self.workers = error, 0
        self._abandon(error)

    def _abandon(self, error: ServiceError) -> None:
        groups: list[Iterable[_Order]] = [orders for _, orders in self._sent.values()]
        groups += self._waiting.values()
        if self._sent:
            self._must_withdraw = True
        self._sent, self._waiting = {}, {}
        for orders in groups:
            for order in orders:
                order.fail(error)

    def _expire(self) -> None:
        now = time.monotonic()
        for ticket in [t for t, (since, _) in self._sent.items() if now - since > DEADLINE_S]:
            for order in self._sent.pop(ticket)[1]:
                order.fail(ServiceError("timeout", f"no worker answered in {DEADLINE_S} s"))
        newest = list(self._suspects.items())[-SUSPECTS_KEPT:]
        self._suspects = {key: seen for key, seen in newest if now - seen[0] < SUSPECT_KEPT_S}
