"""uvicorn's two protocols, each with one thing added."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

MAX_HEAD = 1 << 16
GATHERED_BYTES = 1 << 16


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


class _Gathering:
    """Stands in for a transport."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._soon = asyncio.get_running_loop().call_soon
        self._unsent = bytearray()

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(self._transport, name))
        return getattr(self, name)

    def write(self, data: bytes) -> None:
        if not self._unsent:
            self._soon(self._flush)
        self._unsent += data
        if len(self._unsent) >= GATHERED_BYTES:  # so that a peer that has stalled is noticed
            self._flush()

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, bytearray()
        if unsent and not self._transport.is_closing():
            self._transport.write(unsent)

    def close(self) -> None:
        self._flush()
        self._transport.close()


class GatheringWebSocket(WebSocketsSansIOProtocol):
    """Writes once a turn of the event loop, not once a message.

    A write is a system call and a TCP segment, and wakes the peer. For small results that is most
    of what sending them costs.
    """

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _Gathering(self.transport))
