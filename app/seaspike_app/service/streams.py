"""A message's way through an API process: admitted, passed to its stream's owner, and answered.

The owner puts a result on the feed before it replies, so an answer is an acknowledgement.
"""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from seaspike.errors import SeaspikeError
from seaspike_app.config import MIB, Config
from seaspike_app.service.activity import Activity, Summary
from seaspike_app.service.admission import Gate
from seaspike_app.service.feeds import Feeds
from seaspike_app.service.messages import Detecting, Message
from seaspike_app.service.metrics import Metrics
from seaspike_workers.dispatcher import Dispatcher, Order
from seaspike_workers.errors import ServiceError
from seaspike_workers.jobs import Answer, Job, Layout, Stamp, Task
from seaspike_workers.queues.interface import Entry

STREAM_MESSAGES = 128
STREAM_BYTES = 16 * MIB
BACKLOG_MESSAGES = 8192

Outcome = Answer | SeaspikeError  # a result, or the reason for none
OnOutcome = Callable[[Outcome], object]


@dataclass(eq=False)
class _Stream:
    name: str
    gate: Gate = field(default_factory=lambda: Gate(STREAM_MESSAGES, STREAM_BYTES, always=2))
    activity: Activity = field(default_factory=Activity)


class Streams:
    def __init__(
        self, config: Config, dispatcher: Dispatcher, feeds: Feeds, metrics: Metrics
    ) -> None:
        self._config, self._dispatcher = config, dispatcher
        self._feeds, self._metrics = feeds, metrics
        self._streams: dict[str, _Stream] = {}
        self._no_stream = _Stream("")  # one-off requests and questions share its gate
        self._one_off_prefix = f"/{secrets.token_hex(6)}/"  # no stream's name has a /
        self.backlog = Gate(BACKLOG_MESSAGES, config.backlog_mib * MIB)
        self.watched: set[str] = set()  # the streams whose previews or video someone wants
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

    async def submit(self, name: str, message: Message, on_outcome: OnOutcome) -> None:
        """Admit a stream's next message, waiting for room. It is then answered exactly once."""
        stream = self._streams.get(name)
        if stream is None:
            if len(self) >= self._config.max_streams:
                detail = f"{len(self)} streams are live, which is the limit (--max-streams)"
                raise ServiceError("too_many_streams", detail)
            stream = self._streams[name] = _Stream(name)
        watched = message.watched or name in self.watched
        order = await self._admit(stream, message.job("process", watched), message, on_outcome)
        self._dispatcher.submit(name, order)

    async def submit_once(self, task: Task, message: Message, on_outcome: OnOutcome) -> None:
        """The same for a message of no stream. It joins the shortest of a few unnamed ones."""
        order = await self._admit(self._no_stream, message.job(task), message, on_outcome)
        names = (f"{self._one_off_prefix}{n}" for n in range(2 * self._dispatcher.workers or 1))
        self._dispatcher.submit(min(names, key=self._dispatcher.backlog), order)

    async def ask(self, name: str, task: Task, track: int | None, on_outcome: OnOutcome) -> None:
        """Put a question about its tracks to a stream's owner."""
        message = Message(b"", Layout(""), Detecting(b"{}", {}, None), Stamp(track))
        order = await self._admit(self._no_stream, message.job(task), message, on_outcome)
        self._dispatcher.submit(name, order)

    async def _admit(
        self, stream: _Stream, job: Job, message: Message, on_outcome: OnOutcome
    ) -> Order:
        if self.draining:
            raise ServiceError("shutting_down", "the service is stopping")
        size, settings = len(message.samples), message.settings
        await stream.gate.enter(size)
        try:
            await self.backlog.enter(size)
        except asyncio.CancelledError:
            stream.gate.leave(size)
            raise
        admitted = time.monotonic()

        def on_answer(answer: Answer) -> None:
            stream.gate.leave(size)
            self.backlog.leave(size)
            if answer.duplicate:
                self._metrics.duplicates += 1
            elif answer.frames:
                self._record(stream, job, settings, answer, admitted)
            on_outcome(ServiceError(*answer.error) if answer.error else answer)
            if not stream.activity.frames:  # a name that only ever had bad frames holds no place
                self._forget(stream)

        return Order(job, message.samples, settings.json, on_answer)

    def _record(
        self, stream: _Stream, job: Job, settings: Detecting, answer: Answer, admitted: float
    ) -> None:
        now = time.monotonic()
        latency_s, age_s = now - admitted, time.time() - job.captured
        self._metrics.record(answer, latency_s, age_s)
        if answer.cursor:
            # Before the sender hears, since subscribers are the ones who act.
            self._feeds.published(stream.name, Entry(answer.cursor, answer.result))
            if not stream.activity.frames:
                self.news.set()
            stream.activity.record(answer, latency_s, age_s, now)
            stream.activity.settings = settings.listed
