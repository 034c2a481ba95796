"""The WebSocket routes: frames in, and the feed out."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import orjson
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from seaspike.errors import InputError, SeaspikeError
from seaspike_app.service.assembly import Service
from seaspike_app.service.feeds import READ_COUNT, Subscription
from seaspike_app.service.messages import Message, Stamp
from seaspike_app.service.streams import Answer, cursor_member
from seaspike_app.web import bodies, parameters
from seaspike_app.web.guards import SUBPROTOCOL
from seaspike_app.web.parameters import Asked, FeedQuery
from seaspike_app.web.problems import describe
from seaspike_workers.jobs import PARTS, render
from seaspike_workers.queues.interface import Entry

UNSENT_ANSWERS = 256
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


class _Sender:
    """One connection's messages. While there is no room it reads none, which slows the sender."""

    def __init__(self, service: Service, stream: str, asked: Asked, socket: WebSocket) -> None:
        self._service, self._stream, self._asked, self._socket = service, stream, asked, socket
        self._owed: asyncio.Queue[tuple[Any, Answer | SeaspikeError]]
        self._owed = asyncio.Queue(UNSENT_ANSWERS)
        self._header: dict[str, Any] | None = None

    async def read(self) -> None:
        while (received := await self._socket.receive())["type"] == "websocket.receive":
            header, self._header = self._header, None
            if (body := received.get("bytes")) is not None:
                await self._submit(header or {}, body)
            else:
                if header is not None:
                    orphan = InputError("a text message without i and q must precede a binary one")
                    await self._owed.put((parameters.id_in(header), orphan))
                await self._read_text(received["text"].encode())
            del received, body

    async def _read_text(self, text: bytes) -> None:
        try:
            bodies.check_json(text)
            outlined = await bodies.off_loop(len(text), bodies.outline, text)
        except SeaspikeError as error:
            return await self._owed.put((None, error))
        members = outlined.members
        if members.keys().isdisjoint("iq") and (not members or members.keys() & Stamp._fields):
            self._header = members
            return None
        return await self._submit(members, outlined, len(text))

    async def _submit(
        self, stated: dict[str, Any], body: bytes | bodies.Outline, text_size: int = 0
    ) -> None:
        asked = self._asked
        answer: Answer | SeaspikeError
        try:
            if isinstance(body, bodies.Outline):
                samples = await bodies.off_loop(text_size, bodies.read_iq, body, asked)
            else:
                samples = bodies.read_raw(body, asked)
            stamp = parameters.parse_stamp(stated)
            message = Message(*samples, asked.settings, asked.settings_json, stamp)
            answer = await self._service.streams.submit(self._stream, message)
        except SeaspikeError as error:
            answer = error.with_traceback(None)  # which would hold on to the samples
        await self._owed.put((parameters.id_in(stated), answer))

    async def write(self) -> None:
        while True:
            id, answer = await self._owed.get()
            outcome = answer if isinstance(answer, SeaspikeError) else await answer
            if not isinstance(outcome, bytes):
                outcome = orjson.dumps({"error": describe(outcome, self._service.metrics, id)})
            await self._socket.send_text(outcome.decode())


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
            service.metrics.gaps.inc()
            await socket.send_text(orjson.dumps({"gap": gap.to_dict()}).decode())
        if query.batch_ms and entries:
            await socket.send_text(_batch(entries, parts).decode())
            await asyncio.sleep(query.batch_ms / 1000)
            continue
        for cursor, result in entries:
            await socket.send_text(render(result, cursor_member(cursor), parts).decode())
        await asyncio.sleep(0)  # a send to a ready socket does not give others a turn


def _batch(entries: list[Entry], parts: list[int]) -> bytes:
    """For displays: the newest results, and as many again of those that have a preview."""
    older, newest = entries[:-BATCH_RESULTS], entries[-BATCH_RESULTS:]
    previewed = [entry for entry in older if not entry.result.endswith(b"\n")]
    kept = previewed[-BATCH_RESULTS:] + newest
    results = [orjson.Fragment(render(result, cursor_member(at), parts)) for at, result in kept]
    return orjson.dumps({"results": results, "skipped": len(entries) - len(kept)})
