"""uvicorn's two protocols, each with one thing added."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.protocol import State

MAX_HEAD = 1 << 16


class BoundedHttp(HttpToolsProtocol):
    """Limits a request's head, which uvicorn would buffer without end and wait for without end."""

    _unparsed = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        super().data_received(data)
        if self.transport.is_closing() or self not in self.connections:  # or now a WebSocket
            return
        if self._unparsed > MAX_HEAD:
            self.send_400_response(f"A request's URL and headers are limited to {MAX_HEAD} bytes.")
        elif self.cycle is None or self.cycle.response_complete:
            self._await_head()

    def _await_head(self) -> None:
        give_up = self.timeout_keep_alive_handler
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, give_up)

    def on_headers_complete(self) -> None:
        self._unparsed = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)


class BatchingWebSocket(WebSocketsSansIOProtocol):
    """Lets a ``websocket.send`` event carry ``texts``: several messages, already encoded.

    They go in one write. A write is a system call and a TCP segment, and wakes the peer; for
    small results that is most of what sending them costs.
    """

    async def send(self, message: Any) -> None:
        if texts := message.get("texts"):
            for text in texts[:-1] if self.conn.state is State.OPEN else ():
                self.conn.send_text(text)  # waits in the protocol, and leaves with the last
            message = {"type": "websocket.send", "text": texts[-1].decode()}
        await super().send(message)
