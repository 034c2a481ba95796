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

from seaspike.bell import Bell
from seaspike.errors import InputError, SeaspikeError
from seaspike_app.service.assembly import Service
from seaspike_app.service.feeds import READ_COUNT, Subscription
from seaspike_app.service.messages import Message, Stamp
from seaspike_app.service.streams import Outcome, cursor_member
from seaspike_app.web import bodies, parameters
from seaspike_app.web.guards import SUBPROTOCOL
from seaspike_app.web.parameters import Asked, FeedQuery
from seaspike_app.web.problems import describe
from seaspike_workers.jobs import PARTS, render
from seaspike_workers.queues.interface import Entry

UNSENT_ANSWERS = 256
WRITE_BYTES = 1 << 16
BATCH_RESULTS = 50
BATCH_READ = 100_000  # all that there is, so that a display never falls behind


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
        previews_of = stream if PARTS.index("preview") in query.parts else None
        with service.socket("subscribers", previews_of):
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
    """Send in few writes, but none so large that a peer that has stalled would hold much."""
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= WRITE_BYTES:
            await socket.send({"type": "websocket.send", "texts": batch})
            batch, size = [], 0
    if batch:
        await socket.send({"type": "websocket.send", "texts": batch})


@dataclass(slots=True)
class _Owed:
    id: str | int | None
    outcome: Outcome | None = None


class _Sender:
    """One connection's messages. While there is no room it reads none, which slows the sender."""

    def __init__(self, service: Service, stream: str, asked: Asked, socket: WebSocket) -> None:
        self._service, self._stream, self._asked, self._socket = service, stream, asked, socket
        self._owed: deque[_Owed] = deque()
        self._settled, self._written = Bell(), Bell()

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
            outlined = await bodies.off_loop(len(text), bodies.outline, text)
        except SeaspikeError as error:
            self._settle(self._owe({}), error)
            return None
        members = outlined.members
        if members.keys().isdisjoint("iq") and (not members or members.keys() & Stamp._fields):
            return members
        await self._submit(members, outlined, len(text))
        return None

    async def _submit(
        self, stated: dict[str, Any], body: bytes | bodies.Outline, text_size: int = 0
    ) -> None:
        asked, settle = self._asked, partial(self._settle, self._owe(stated))
        try:
            if isinstance(body, bodies.Outline):
                samples = await bodies.off_loop(text_size, bodies.read_iq, body, asked)
            else:
                samples = bodies.read_raw(body, asked)
            stamp = parameters.parse_stamp(stated)
            message = Message(*samples, asked.settings, asked.settings_json, stamp)
            await self._service.streams.submit(self._stream, message, settle)
        except SeaspikeError as error:
            settle(error.with_traceback(None))  # which would hold on to the samples

    def _owe(self, stated: dict[str, Any]) -> _Owed:
        self._owed.append(owed := _Owed(parameters.id_in(stated)))
        return owed

    def _settle(self, owed: _Owed, outcome: Outcome) -> None:
        owed.outcome = outcome
        self._settled.ring()

    def _answers(self) -> Iterator[bytes]:
        while self._owed and (outcome := self._owed[0].outcome) is not None:
            id = self._owed.popleft().id
            if not isinstance(outcome, bytes):
                outcome = orjson.dumps({"error": describe(outcome, self._service.metrics, id)})
            yield outcome

    async def write(self) -> None:
        while True:
            await self._settled
            await _send(self._socket, self._answers())
            self._written.ring()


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
            await _send(socket, (render(text, cursor_member(at), parts) for at, text in entries))
            if len(entries) > 1:  # a send to a ready socket does not give others a turn
                await asyncio.sleep(0)


def _batch(entries: list[Entry], parts: list[int]) -> bytes:
    """For displays: the newest results, and as many again of those that have a preview."""
    older, newest = entries[:-BATCH_RESULTS], entries[-BATCH_RESULTS:]
    previewed = [entry for entry in older if not entry.result.endswith(b"\n")]
    kept = previewed[-BATCH_RESULTS:] + newest
    results = [orjson.Fragment(render(result, cursor_member(at), parts)) for at, result in kept]
    return orjson.dumps({"results": results, "skipped": len(entries) - len(kept)})
