"""A message's way through the service: admitted, detected in, put in order, and published.

Its answer is given only once its result is on the feed, so an answer is an acknowledgement.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import orjson

from seaspike.bell import Bell
from seaspike.errors import SeaspikeError
from seaspike.memory import Memory
from seaspike_app.config import MIB, Config
from seaspike_app.service.activity import Activity, Summary
from seaspike_app.service.admission import Gate
from seaspike_app.service.feeds import Feeds
from seaspike_app.service.messages import Message
from seaspike_app.service.metrics import Metrics
from seaspike_workers.dispatcher import Dispatcher
from seaspike_workers.errors import QueueError, ServiceError
from seaspike_workers.jobs import Job, Layout, Reply, render
from seaspike_workers.queues.interface import Cursor, Entry, FeedStore, Retention

STREAM_MESSAGES = 128
STREAM_BYTES = 16 * MIB
BACKLOG_MESSAGES = 8192
HISTORY_BYTES = 16 * MIB
ALL_HISTORY_BYTES = 512 * MIB
PREVIEWS_PER_S = 30
_NO_REPLY = Reply()

Outcome = bytes | SeaspikeError  # a result as JSON, or the reason for none
OnOutcome = Callable[[Outcome], object]


def cursor_member(cursor: Cursor) -> bytes:
    return b',"cursor":"%d-%d"' % cursor


@dataclass(slots=True)
class _Ticket:
    """A message in flight."""

    id: str | int | None
    key: bytes
    layout: Layout
    size: int
    arrived: float
    answer: OnOutcome
    reply: Reply = _NO_REPLY
    result: bytes = b""  # as it goes on the feed


@dataclass(eq=False)
class _Stream:
    name: str
    gate: Gate = field(default_factory=lambda: Gate(STREAM_MESSAGES, STREAM_BYTES, always=2))
    memory: Memory = field(default_factory=Memory)
    tickets: deque[_Ticket] = field(default_factory=deque)  # in sending order
    activity: Activity = field(default_factory=Activity)
    next_preview: float = 0.0

    def may_preview(self, now: float) -> bool:
        """True PREVIEWS_PER_S times a second, with a few more after a lull."""
        if now < self.next_preview:
            return False
        self.next_preview = max(self.next_preview, now - 0.25) + 1 / PREVIEWS_PER_S
        return True


class Streams:
    def __init__(
        self,
        config: Config,
        dispatcher: Dispatcher,
        store: FeedStore,
        feeds: Feeds,
        metrics: Metrics,
    ) -> None:
        self._config, self._dispatcher = config, dispatcher
        self._store, self._feeds, self._metrics = store, feeds, metrics
        self._streams: dict[str, _Stream] = {}
        self._one_off = _Stream("")
        self._answered: set[_Stream] = set()
        self._answers = Bell()
        self.backlog = Gate(BACKLOG_MESSAGES, config.backlog_mib * MIB)
        self.previewed: set[str] = set()  # the streams whose previews someone is watching
        self.news = asyncio.Event()  # set when there is something that peers should hear at once
        self.draining = False

    def __len__(self) -> int:
        return len(self._streams)

    def summaries(self) -> list[Summary]:
        return [s.activity.summary(name) for name, s in self._streams.items() if s.activity.frames]

    def forget_idle(self) -> None:
        limit = time.monotonic() - self._config.idle_s
        for stream in [s for s in self._streams.values() if s.activity.last_seen < limit]:
            self._forget(stream)

    def _forget(self, stream: _Stream) -> None:
        if not stream.gate.messages:
            self._streams.pop(stream.name, None)

    async def submit(self, name: str, message: Message, answer: OnOutcome) -> None:
        """Admit a stream's next message, waiting for room. It is then answered exactly once."""
        stream = self._streams.get(name)
        if stream is None:
            if len(self) >= self._config.max_streams:
                detail = f"{len(self)} streams are live, which is the limit (--max-streams)"
                raise ServiceError("too_many_streams", detail)
            stream = self._streams[name] = _Stream(name)
        ticket = await self._admit(stream, message, answer)
        stream.tickets.append(ticket)
        stream.memory, recalled = stream.memory.recall(
            message.settings, message.layout.frames, message.layout.cells, message.stamp.azimuth_deg
        )
        preview = name in self.previewed and stream.may_preview(ticket.arrived)
        job = _job(message, "step", recalled, preview)
        self._dispatcher.submit(name, job, partial(self._on_reply, stream, ticket))

    async def submit_once(
        self, task: Literal["detect", "shape"], message: Message, answer: OnOutcome
    ) -> None:
        """The same for a message that belongs to no stream. Such messages share one gate."""
        ticket = await self._admit(self._one_off, message, answer)

        def on_reply(reply: Reply) -> None:
            if reply.error:
                return self._close(self._one_off, ticket, ServiceError(*reply.error))
            if task == "detect":
                self._metrics.record(ticket.layout, reply, time.monotonic() - ticket.arrived)
            extra = b"" if ticket.id is None else b',"id":' + orjson.dumps(ticket.id)
            return self._close(self._one_off, ticket, render(bytes(reply.result), extra))

        self._dispatcher.submit("", _job(message, task), on_reply)

    async def _admit(self, stream: _Stream, message: Message, answer: OnOutcome) -> _Ticket:
        if self.draining:
            raise ServiceError("shutting_down", "the service is stopping")
        size = len(message.samples)
        await stream.gate.enter(size)
        try:
            await self.backlog.enter(size)
        except asyncio.CancelledError:
            stream.gate.leave(size)
            raise
        now = time.monotonic()
        return _Ticket(message.stamp.id, message.key(), message.layout, size, now, answer)

    def _on_reply(self, stream: _Stream, ticket: _Ticket, reply: Reply) -> None:
        ticket.reply = reply
        self._answered.add(stream)
        self._answers.ring()

    def _close(self, stream: _Stream, ticket: _Ticket, outcome: Outcome) -> None:
        stream.gate.leave(ticket.size)
        self.backlog.leave(ticket.size)
        ticket.answer(outcome)
        if not stream.activity.frames:  # a name that only ever had bad frames holds no place
            self._forget(stream)

    async def run(self) -> None:
        """Publish whatever is next in order, for all streams in one trip to the store."""
        while True:
            await self._answers
            await self._publish()

    async def _publish(self) -> None:
        done: dict[_Stream, list[_Ticket]] = {}
        while self._answered:
            stream = self._answered.pop()
            if tickets := self._take_results(stream):
                done[stream] = tickets
        if not done:
            return
        batches = {s.name: [(t.key, t.result) for t in tickets] for s, tickets in done.items()}
        share = min(HISTORY_BYTES, ALL_HISTORY_BYTES // len(self))
        keep = Retention(self._config.history, share, self._config.idle_s)
        try:
            placed = await self._store.append(batches, keep)
        except QueueError as error:
            for stream, tickets in done.items():
                for ticket in tickets:
                    self._close(stream, ticket, error)
            return
        for (stream, tickets), places in zip(done.items(), placed, strict=True):
            pairs = zip(tickets, places, strict=True)
            self._feeds.published(
                stream.name, [Entry(at, t.result) for t, (at, earlier) in pairs if not earlier]
            )
        await asyncio.sleep(0)  # subscribers first, since they are the ones who act
        for (stream, tickets), places in zip(done.items(), placed, strict=True):
            for ticket, place in zip(tickets, places, strict=True):
                self._acknowledge(stream, ticket, *place)

    def _take_results(self, stream: _Stream) -> list[_Ticket]:
        """Remove the tickets that have a reply, and none before them without. Errors end here."""
        done, tickets = [], stream.tickets
        while tickets and (reply := tickets[0].reply) is not _NO_REPLY:
            ticket = tickets.popleft()
            if reply.error:
                self._close(stream, ticket, ServiceError(*reply.error))
            else:
                members = orjson.dumps({"stream": stream.name, "id": ticket.id})[1:-1]
                ticket.result = b",".join((members, reply.result))
                done.append(ticket)
        return done

    def _acknowledge(
        self, stream: _Stream, ticket: _Ticket, cursor: Cursor, earlier: bytes | None
    ) -> None:
        if not stream.activity.frames:
            self.news.set()
        if earlier:
            self._metrics.duplicates += 1
            answer = render(earlier, cursor_member(cursor) + b',"duplicate":true')
        else:
            reply, now = ticket.reply, time.monotonic()
            stream.memory = stream.memory.merged(bytes(reply.update))
            stream.activity.record(ticket.layout, reply, ticket.arrived, now)
            self._metrics.record(ticket.layout, reply, now - ticket.arrived)
            answer = render(ticket.result, cursor_member(cursor))
        self._close(stream, ticket, answer)


def _job(
    message: Message,
    task: Literal["step", "detect", "shape"],
    recalled: bytes = b"",
    preview: bool = False,
) -> Job:
    samples, layout, _, settings, (_, captured, azimuth_deg) = message
    captured = time.time() if captured is None else captured
    return Job(samples, recalled, layout, task, settings, captured, azimuth_deg, preview)
