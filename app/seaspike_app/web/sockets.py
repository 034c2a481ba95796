"""The WebSocket routes: frames in, and the feed out."""

import asyncio
from collections import deque
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from seaspike.errors import InputError, SeaspikeError
from seaspike.wakeup import Wakeup
from seaspike_app.service.assembly import Service
from seaspike_app.service.feeds import READ_COUNT, Subscription
from seaspike_app.service.streams import Outcome
from seaspike_app.web import bodies, parameters
from seaspike_app.web.guards import SUBPROTOCOL
from seaspike_app.web.parameters import Asked, FeedQuery
from seaspike_app.web.problems import describe
from seaspike_workers.jobs import Bytes, Stamp
from seaspike_workers.parts import has_display_parts, render
from seaspike_workers.queues.interface import Entry

UNSENT_ANSWERS = 256
BATCH_RESULTS = 50
BATCH_READ = 100_000  # all that there is, so that a display never falls behind
_FIELDS = {*Stamp._fields, "mask"}


def router(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.websocket("/v1/streams/{stream}/frames")
    async def frames(stream: str, socket: WebSocket) -> None:
        given = parameters.split_query(socket.scope["query_string"])
        asked = parameters.parse_frame_query(*given.items())
        sender = _Sender(service, parameters.check_stream(stream), asked, socket)
        with service.socket("senders"):
            await _accept(socket)
            await _until_one_ends(sender.read(), sender.write())

    @routes.websocket("/v1/streams/{stream}/detections")
    async def feed(stream: str, socket: WebSocket) -> None:
        parameters.check_stream(stream)
        query = parameters.parse(FeedQuery, parameters.split_query(socket.scope["query_string"]))
        with service.socket("subscribers", stream if query.is_display else None):
            async with service.feeds.subscribe(stream, query.cursor) as subscription:
                await _accept(socket, (b"seaspike-cursor", str(subscription.cursor).encode()))
                relay = _relay(service, subscription, query, socket)
                await _until_one_ends(relay, _listen(socket))

    return routes


async def _accept(socket: WebSocket, *headers: tuple[bytes, bytes]) -> None:
    offered = SUBPROTOCOL in socket.scope["subprotocols"]
    await socket.accept(SUBPROTOCOL if offered else None, headers)


async def _until_one_ends(*halves: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(half) for half in halves]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        for task in tasks:
            with suppress(asyncio.CancelledError, WebSocketDisconnect):
                await task


async def _send(socket: WebSocket, texts: Iterable[bytes]) -> None:
    for text in texts:
        await socket.send({"type": "websocket.send", "text": text.decode()})


@dataclass(slots=True)
class _Owed:
    id: str | int | None
    outcome: Outcome | None = None


class _Sender:
    """One connection's messages. While there is no room it reads none, which slows the sender."""

    def __init__(self, service: Service, stream: str, asked: Asked, socket: WebSocket) -> None:
        self._service, self._stream, self._asked, self._socket = service, stream, asked, socket
        self._owed: deque[_Owed] = deque()
        self._settled, self._written = Wakeup(), Wakeup()

    async def read(self) -> None:
        header = None
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            if (body := received.get("bytes")) is not None:
                await self._submit(header or {}, body)
                header = None
            else:
                if header is not None:
                    orphan = InputError("a text message without i and q must precede a binary one")
                    self._settle(self._owe(header), orphan)
                header = await self._read_text(received["text"].encode())
            del received, body
            while len(self._owed) >= UNSENT_ANSWERS:
                await self._written

    async def _read_text(self, text: bytes) -> dict[str, Any] | None:
        """Submit a message that has samples, or return one that describes the next."""
        try:
            bodies.check_json(text)
            members = bodies.read_json(text)
        except SeaspikeError as error:
            self._settle(self._owe({}), error)
            return None
        if members.keys().isdisjoint("iq") and (not members or members.keys() & _FIELDS):
            return members
        await self._submit(members, None)
        return None

    async def _submit(self, stated: dict[str, Any], body: Bytes | None) -> None:
        """With no body, the samples are among what is stated."""
        settle = partial(self._settle, self._owe(stated))
        try:
            self._asked = asked = self._asked.take_mask(stated)  # which holds from now on
            samples = (
                bodies.take_iq(stated, asked) if body is None else bodies.read_raw(body, asked)
            )
            message = asked.message(*samples, stated)
            await self._service.streams.submit(self._stream, message, settle)
        except SeaspikeError as error:
            settle(error.with_traceback(None))  # which would hold on to the samples

    def _owe(self, stated: dict[str, Any]) -> _Owed:
        self._owed.append(owed := _Owed(parameters.id_in(stated)))
        return owed

    def _settle(self, owed: _Owed, outcome: Outcome) -> None:
        owed.outcome = outcome
        self._settled.set()

    def _answers(self) -> Iterator[bytes]:
        while self._owed and (outcome := self._owed[0].outcome) is not None:
            id = self._owed.popleft().id
            if isinstance(outcome, SeaspikeError):
                yield orjson.dumps({"error": describe(outcome, self._service.metrics, id)})
            else:
                yield render(outcome.result, self._asked.parts, outcome.cursor, outcome.duplicate)

    async def write(self) -> None:
        while True:
            await self._settled
            await _send(self._socket, self._answers())
            self._written.set()


async def _listen(socket: WebSocket) -> None:
    """Return when the subscriber leaves. It has nothing to say."""
    while (await socket.receive())["type"] == "websocket.receive":
        pass


async def _relay(
    service: Service, subscription: Subscription, query: FeedQuery, socket: WebSocket
) -> None:
    parts = query.parts
    while True:
        gap, entries = await subscription.next(BATCH_READ if query.batch_ms else READ_COUNT)
        if gap:
            service.metrics.feed_gaps += 1
            await _send(socket, [orjson.dumps({"gap": gap.to_dict()})])
        if query.batch_ms and entries:
            await _send(socket, [_batch(entries, parts)])
            await asyncio.sleep(query.batch_ms / 1000)
        else:
            await _send(socket, (render(text, parts, at) for at, text in entries))
            if len(entries) > 1:  # a send to a ready socket does not give others a turn
                await asyncio.sleep(0)


def _batch(entries: list[Entry], parts: list[int]) -> bytes:
    """For displays: the newest results, and the older ones that have a preview or video."""
    older, newest = entries[:-BATCH_RESULTS], entries[-BATCH_RESULTS:]
    kept = [entry for entry in older if has_display_parts(entry.result)] + newest
    results = [orjson.Fragment(render(result, parts, at)) for at, result in kept]
    return orjson.dumps({"results": results, "skipped": len(entries) - len(kept)})
