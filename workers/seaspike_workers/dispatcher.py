"""Getting each job to its stream's owner and its answer back, whatever happens on the way.

Jobs wait here, not in the queue, which is given only enough of each stream to keep its owner busy.
"""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from seaspike.wakeup import Wakeup
from seaspike_workers.errors import QueueError, ServiceError, expired
from seaspike_workers.jobs import Answer, Batch, Bytes, Job, Retention
from seaspike_workers.queues.interface import JobQueue
from seaspike_workers.supervision import OwnWorkers

BATCH_JOBS = 32
BATCH_BYTES = 1 << 20
BATCHES_PER_STREAM = 2  # one being worked, and the next
# Beyond so many batches for each worker, a stream gets only one, and a small one.
BATCHES_PER_WORKER = 6
SMALL_BATCH_BYTES = 1 << 17
CHECK_S = 0.25
DEADLINE_S = 300
OWNED_S = 0.5  # after an answer, a stream is taken to have an owner for so long
RECLAIM_S = 2.0  # after the queue has lost everything, owners have so long to claim their streams

log = logging.getLogger("seaspike")
_WORK_LOST = "Redis lost the work that it held"


class Order(NamedTuple):
    job: Job
    samples: Bytes
    settings: bytes
    on_answer: Callable[[Answer], None]


class _Sent(NamedTuple):
    ticket: int
    since: float
    orders: list[Order]


@dataclass(eq=False, slots=True)
class _Line:
    """One stream's unanswered jobs, oldest first."""

    stream: str
    sent: deque[_Sent] = field(default_factory=deque)
    waiting: deque[Order] = field(default_factory=deque)
    answered_at: float = -math.inf


def _fail(orders: Iterable[Order], error: ServiceError) -> None:
    answer = Answer.refusing(error)
    for order in orders:
        order.on_answer(answer)


class Dispatcher:
    def __init__(self, queue: JobQueue, own_workers: OwnWorkers, keep: Retention) -> None:
        self._queue, self._own_workers, self._keep = queue, own_workers, keep
        self._lines: dict[str, _Line] = {}
        self._line_of: dict[int, _Line] = {}  # by ticket
        self._sendable: set[_Line] = set()
        self._to_withdraw: list[int] = []
        self._tickets = count()
        self._can_send = Wakeup()
        self._epoch: bytes | None = None
        self._assign_from = 0.0
        self._outage: QueueError | None = None
        self._full: QueueError | None = None
        self.workers = 0

    @property
    def trouble(self) -> ServiceError | None:
        """Why a frame could not be answered now."""
        if self._outage or self._full or self.workers:
            return self._outage or self._full
        if self._own_workers.starting:
            return ServiceError("no_workers", "no worker is ready yet: they are starting")
        return ServiceError("no_workers", "no worker is alive; start one with `seaspike worker`")

    @property
    def _hopeless(self) -> ServiceError | None:
        """Why the jobs in hand will not be answered."""
        waited_for = self.workers or self._own_workers.expected
        return self._outage or (None if waited_for else self.trouble)

    def backlog(self, stream: str) -> int:
        """The batches and jobs of a stream that await their answers."""
        line = self._lines.get(stream)
        return len(line.sent) + len(line.waiting) if line else 0

    def submit(self, stream: str, order: Order) -> None:
        """Call back exactly once with the job's answer. A stream's results come in order."""
        if refusal := self._hopeless or self._full:
            return _fail([order], refusal)
        line = self._lines.get(stream) or self._lines.setdefault(stream, _Line(stream))
        line.waiting.append(order)
        return self._offer(line)

    @property
    def _crowded(self) -> bool:
        return len(self._line_of) >= BATCHES_PER_WORKER * self.workers

    def _may_send(self, line: _Line) -> bool:
        return bool(line.waiting) and len(line.sent) < (1 if self._crowded else BATCHES_PER_STREAM)

    def _offer(self, line: _Line) -> None:
        if self._may_send(line):
            self._sendable.add(line)
            self._can_send.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            for loop in (self._send, self._receive, self._watch):
                group.create_task(loop())

    async def _send(self) -> None:
        while True:
            await self._can_send
            try:
                if self._to_withdraw and not self._outage:
                    tickets, self._to_withdraw = self._to_withdraw, []
                    await self._queue.withdraw(tickets)
                if self._sendable and self.workers:
                    await self._send_batches()
            except QueueError as error:
                self._lose_queue(error)

    async def _send_batches(self) -> None:
        now, batches, unowned = time.monotonic(), [], []
        lines, self._sendable = self._sendable, set()
        for line in lines:
            if not line.sent and now - line.answered_at > OWNED_S and now > self._assign_from:
                unowned.append(line.stream)
            self._expire(line)
            while self._may_send(line):
                batches.append((line.stream, self._next_batch(line, now)))
        for ticket, refusal in await self._queue.send(batches, unowned):
            if line_refused := self._line_of.pop(ticket, None):
                self._refuse(line_refused, ticket, refusal)

    def _next_batch(self, line: _Line, now: float) -> Batch:
        orders = [line.waiting.popleft()]
        size, settings = len(orders[0].samples), orders[0].settings
        while line.waiting and len(orders) < BATCH_JOBS and line.waiting[0].settings == settings:
            size += len(line.waiting[0].samples)
            if size > (SMALL_BATCH_BYTES if self._crowded else BATCH_BYTES):
                break
            orders.append(line.waiting.popleft())
        ticket = next(self._tickets)
        line.sent.append(_Sent(ticket, now, orders))
        self._line_of[ticket] = line
        jobs, samples = [order.job for order in orders], [order.samples for order in orders]
        return Batch(ticket, self._keep, settings, jobs, samples)

    def _refuse(self, line: _Line, ticket: int, error: QueueError) -> None:
        """Fail a batch that the queue had no room for, and the jobs that would overtake it."""
        (sent,) = (sent for sent in line.sent if sent.ticket == ticket)
        line.sent.remove(sent)
        waiting, line.waiting = line.waiting, deque()
        _fail([*sent.orders, *waiting], error)

    async def _receive(self) -> None:
        while True:
            try:
                for ticket, answers in await self._queue.receive():
                    self._deliver(ticket, answers)
            except QueueError as error:
                self._lose_queue(error)
                await asyncio.sleep(CHECK_S)

    def _deliver(self, ticket: int, answers: list[Answer]) -> None:
        if (line := self._line_of.get(ticket)) is None:  # it had been given up on
            return
        if line.sent[0].ticket != ticket:
            self._abandon(line, QueueError(_WORK_LOST))
            return
        del self._line_of[ticket]
        line.answered_at = time.monotonic()
        orders = line.sent.popleft().orders
        self._offer(line)
        for order, answer in zip(orders, answers, strict=True):
            order.on_answer(answer)

    async def _watch(self) -> None:
        was_hopeless = False
        while True:
            try:
                await self.check()
            except QueueError as error:
                self._lose_queue(error)
            hopeless = self._hopeless
            if hopeless and was_hopeless:  # twice running, so that a last reply has come in
                self._abandon_all(hopeless)
            was_hopeless = hopeless is not None
            await asyncio.sleep(CHECK_S if self.workers else CHECK_S / 2)

    async def check(self) -> None:
        """Bring ``workers`` and ``trouble`` up to date, and find owners for the jobs in hand."""
        status, now = await self._queue.status(), time.monotonic()
        if self._epoch not in (None, status.epoch):
            self._abandon_all(QueueError(_WORK_LOST))
            self._assign_from = now + RECLAIM_S
        if self._outage or status.workers != self.workers:
            log.info("queue ready", extra={"workers": status.workers})
        self._epoch, self.workers, self._full = status
        self._outage = None
        self._can_send.set()
        for line in list(self._lines.values()):
            self._expire(line)
            if line.sent and now - line.sent[0].since > DEADLINE_S:
                self._abandon(line, ServiceError("timeout", f"no answer came in {DEADLINE_S} s"))
                await self._queue.disown(line.stream)
            elif not (line.sent or line.waiting) and now - line.answered_at > OWNED_S:
                del self._lines[line.stream]
        oldest = {line.stream: line.sent[0].ticket for line in self._lines.values() if line.sent}
        if oldest and now > self._assign_from:
            for ticket in await self._queue.find_owners(oldest):
                if lost := self._line_of.get(ticket):
                    self._abandon(lost, QueueError(_WORK_LOST))

    def _expire(self, line: _Line) -> None:
        now = time.time()
        while line.waiting and (line.waiting[0].job.deadline or math.inf) < now:
            order = line.waiting.popleft()
            _fail([order], expired(order.job.captured))

    def _lose_queue(self, error: QueueError) -> None:
        if not self._outage:
            log.warning("queue unavailable", extra={"reason": str(error)})
        self._outage, self.workers = error, 0
        self._abandon_all(error)

    def _abandon_all(self, error: ServiceError) -> None:
        for line in list(self._lines.values()):
            self._abandon(line, error)

    def _abandon(self, line: _Line, error: ServiceError) -> None:
        sent, waiting, line.sent, line.waiting = line.sent, line.waiting, deque(), deque()
        for ticket, _, orders in sent:
            del self._line_of[ticket]
            self._to_withdraw.append(ticket)
            self._can_send.set()
            _fail(orders, error)
        _fail(waiting, error)
