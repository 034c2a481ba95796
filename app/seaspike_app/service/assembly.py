"""The parts of one API process, joined to one queue or the other."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson

from seaspike_app.config import Config
from seaspike_app.service.activity import combine
from seaspike_app.service.feeds import Feeds
from seaspike_app.service.metrics import Metrics
from seaspike_app.service.streams import Streams
from seaspike_workers.dispatcher import Dispatcher
from seaspike_workers.errors import QueueError, ServiceError
from seaspike_workers.queues.interface import FeedStore, JobQueue
from seaspike_workers.queues.local import LocalFeeds, LocalQueue
from seaspike_workers.queues.redis_feeds import RedisFeeds
from seaspike_workers.queues.redis_jobs import RedisQueue
from seaspike_workers.supervision import Crew, Processes, Threads

NOTES_S = 0.5


def _connect(config: Config) -> tuple[JobQueue, FeedStore, Crew]:
    if config.redis:
        url = config.redis.get_secret_value()
        crew = Processes(config.own_workers, url, config.log_level)
        return RedisQueue(url), RedisFeeds(url), crew
    queue = LocalQueue()
    return queue, LocalFeeds(), Threads(config.own_workers, queue)


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._queue, self._store, self._crew = _connect(config)
        self.metrics = Metrics()
        self.dispatcher = Dispatcher(self._queue, self._crew)
        self.feeds = Feeds(self._store, config.idle_s)
        self.streams = Streams(config, self.dispatcher, self._store, self.feeds, self.metrics)
        self._sockets: Counter[str] = Counter()
        self._previews: Counter[str] = Counter()
        self._add_gauges()

    def _add_gauges(self) -> None:
        gauge, backlog = self.metrics.gauge, self.streams.backlog
        gauge("backlog_messages", "Messages awaiting a result.", lambda: backlog.messages)
        gauge("backlog_bytes", "Their samples, in bytes.", lambda: backlog.size)
        gauge("workers", "Live workers, on all hosts.", lambda: self.dispatcher.workers)
        gauge("streams", "Live streams.", lambda: len(self.streams))
        gauge("senders", "WebSockets open to send frames.", lambda: self._sockets["senders"])
        gauge("subscribers", "Open feeds.", lambda: self._sockets["subscribers"])

    async def run(self) -> None:
        """Work until cancelled."""
        try:
            async with asyncio.TaskGroup() as group:
                for loop in (self._crew.run, self.dispatcher.run, self.streams.run, self._upkeep):
                    group.create_task(loop())
        finally:
            await self._queue.close()
            await self._store.close()

    @property
    def trouble(self) -> ServiceError | None:
        """Why a frame could not be answered now."""
        if self.streams.draining:
            return ServiceError("shutting_down", "the service is stopping")
        return self.dispatcher.trouble

    @contextmanager
    def socket(self, kind: str, previews_of: str | None = None) -> Iterator[None]:
        """Hold one of the places for senders or for subscribers."""
        if self._sockets[kind] >= self.config.max_sockets:
            detail = f"{self._sockets[kind]} {kind} are connected, the limit (--max-sockets)"
            raise ServiceError("too_many_sockets", detail)
        previews = Counter([previews_of] if previews_of else [])
        self._sockets[kind] += 1
        if previews:
            self._previews += previews
            self.streams.previewed |= previews.keys()
            self.streams.news.set()
        try:
            yield
        finally:
            self._sockets[kind] -= 1
            self._previews -= previews

    async def overview(self) -> dict[str, Any]:
        """The live streams of every API process, and the number of workers."""
        summaries = [summary for note in await self._swap_notes() for summary in note["streams"]]
        return {"streams": combine(summaries), "workers": self.dispatcher.workers}

    async def _swap_notes(self) -> list[dict[str, Any]]:
        """Tell peers of our streams and of the previews that we want, and hear of theirs."""
        ours = {"streams": self.streams.summaries(), "previews": list(self._previews)}
        theirs = [orjson.loads(note) for note in await self._queue.swap_notes(orjson.dumps(ours))]
        self.streams.previewed = set(self._previews).union(*(note["previews"] for note in theirs))
        return [ours, *theirs]

    async def _upkeep(self) -> None:
        while True:
            self.streams.news.clear()
            self.streams.forget_idle()
            with suppress(QueueError):
                await self._swap_notes()
            await asyncio.sleep(NOTES_S / 10)
            with suppress(TimeoutError):
                async with asyncio.timeout(NOTES_S):
                    await self.streams.news.wait()
