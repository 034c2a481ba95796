"""uvicorn's two protocols, extended. This is the one file that relies on their internals.

HTTP gains limits and a repair that uvicorn offers no setting for. WebSockets read their samples
straight into place, which saves a third of the CPU time to receive a block, and send many answers
in one write, which saves over a tenth of that for a single frame.
"""

import asyncio
import struct
import sys
from typing import Any

import httptools
import numpy as np
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import CloseCode
from websockets.protocol import State

from seaspike.client.framing import MASKED, WHOLE_BINARY, WHOLE_TEXT, frame_head, masked

MAX_HEAD = 1 << 16
WRITE_BYTES = 1 << 16  # that may wait for one write, so that a stalled peer is noticed
CLOSELY_S = 0.002
_LENGTH_FORMATS = {126: struct.Struct("!H"), 127: struct.Struct("!Q")}
_scratch = memoryview(bytearray(1 << 20))  # every connection reads here, and leaves nothing behind


class Http(HttpToolsProtocol):
    """Limits a request's head, which uvicorn would buffer without end and wait for without end.

    It also declines an offer to upgrade to HTTP/2, as Java and curl make, without losing the body.
    """

    _unparsed = 0
    _received = _again = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        self._parse(data)
        if self.transport.is_closing() or self not in self.connections:  # or now a WebSocket
            return
        if self._unparsed > MAX_HEAD:
            self.send_400_response(f"A request's URL and headers are limited to {MAX_HEAD} bytes.")
        elif self.cycle is None or self.cycle.response_complete:
            self._await_head()

    def _parse(self, data: bytes) -> None:
        while data:
            self._received, self._again = data, b""
            super().data_received(data)
            self._received, data = b"", self._again

    def _await_head(self) -> None:
        give_up = self.timeout_keep_alive_handler
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, give_up)

    def _declines_upgrade(self) -> bool:
        offered = self.parser.should_upgrade() and self._get_upgrade() is not None
        return offered and not self._should_upgrade() and self.parser.get_method() != b"CONNECT"

    def on_headers_complete(self) -> None:
        self._unparsed = 0
        if not self._declines_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._declines_upgrade():
            super().on_message_complete()

    def _unsupported_upgrade_warning(self) -> None:
        """The parser has stopped at the head's end, so parse it all again without the offer."""
        stop = sys.exception()
        if self._declines_upgrade() and isinstance(stop, httptools.HttpParserUpgrade):
            version = self.parser.get_http_version().encode()
            lines = [b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)]
            lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
            self._again = b"\r\n".join([*lines, b"", self._received[stop.args[0] :]])
            self.parser = httptools.HttpRequestParser(self)


class WebSocket(WebSocketsSansIOProtocol):
    """Once it is accepted, a ``_FrameReader`` takes its bytes.

    A text that follows closely on another waits for the end of the loop's turn, to share a write.
    It waits in the library's own list, which keeps it in order with pongs and the closing.
    """

    _unwritten = 0
    _written_at = 0.0

    async def send(self, message: Any) -> None:
        is_open = self.conn.state is State.OPEN and not self.disconnected
        if is_open and (text := message.get("text")) and self.writable.is_set():
            self._send_text(text.encode())
            return
        await super().send(message)
        if message["type"] == "websocket.accept" and not self.transport.is_closing():
            self.transport.pause_reading()
            self.transport.set_protocol(_FrameReader(self))
            self.transport.resume_reading()

    def _send_text(self, text: bytes) -> None:
        self.conn.writes += frame_head(WHOLE_TEXT, len(text)), text
        is_lone = self.loop.time() - self._written_at > CLOSELY_S
        if is_lone or self._unwritten + len(text) >= WRITE_BYTES:
            self._write()
            return
        if not self._unwritten:
            self.loop.call_soon(self._write)
        self._unwritten += len(text)

    def _write(self) -> None:
        self._unwritten, self._written_at = 0, self.loop.time()
        if not self.transport.is_closing():
            self.transport.write(b"".join(self.conn.data_to_send()))


class _FrameReader(asyncio.BufferedProtocol):
    """Reads messages of one frame (RFC 6455, 5.2), and leaves all other frames to the library.

    It closes a connection that falls silent in the middle of a message.
    """

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._head = b""  # of a frame, as far as it has come
        self._to_pass_on = 0  # bytes that are still to come of a frame for the library
        self._payload: memoryview | None = None  # of a message that has not all come
        self._filled, self._first_byte, self._mask = 0, 0, b""
        self._heard = socket.loop.time()
        self._timer = socket.loop.call_soon(self._check_silence)

    def get_buffer(self, sizehint: int) -> memoryview:
        if self._payload is not None:
            return self._payload[self._filled :]
        _scratch[: len(self._head)] = self._head
        return _scratch[len(self._head) :]

    def buffer_updated(self, nbytes: int) -> None:
        socket = self._socket
        self._heard = socket.loop.time()
        behind = not socket.queue.empty()
        if self._payload is None:
            data = _scratch[: len(self._head) + nbytes]
            self._head = b""
            while data:
                data = self._pass_on(data) if self._to_pass_on else self._read_frame(data)
        else:
            self._fill(nbytes)
        if behind and not socket.read_paused:  # the library resumes once the app has caught up
            socket.read_paused = True
            socket.transport.pause_reading()

    def _read_frame(self, data: memoryview) -> memoryview:
        """Begin a frame, and return what follows as much of it as has come."""
        flags = data[1] if len(data) > 1 else 0
        long = _LENGTH_FORMATS.get(length := flags & ~MASKED)
        start = 2 + (long.size if long else 0) + (4 if flags & MASKED else 0)
        if len(data) < start:
            self._head = bytes(data)
            return data[:0]
        length = long.unpack_from(data, 2)[0] if long else length
        plain = data[0] in (WHOLE_TEXT, WHOLE_BINARY) and flags & MASKED
        if not plain or self._socket.frames or length > self._socket.config.ws_max_size:
            self._to_pass_on = start + length
            return data
        self._first_byte, self._mask = data[0], bytes(data[start - 4 : start])
        come = data[start : start + length]
        if len(come) == length:
            self._deliver(masked(come, self._mask))
        else:
            # NumPy neither clears the memory nor, for a large block, faults it in page by page.
            self._payload, self._filled = np.empty(length, np.uint8).data, len(come)
            self._payload[: len(come)] = come
        return data[start + length :]

    def _fill(self, nbytes: int) -> None:
        assert self._payload is not None
        self._filled += nbytes
        if self._filled == len(self._payload):
            payload, self._payload = self._payload, None
            self._deliver(masked(payload, self._mask, out=payload))

    def _deliver(self, payload: bytes | memoryview) -> None:
        socket = self._socket
        if socket.close_sent:
            return
        if self._first_byte == WHOLE_BINARY:
            socket.queue.put_nowait({"type": "websocket.receive", "bytes": payload})  # type: ignore[typeddict-item]
            return
        try:
            socket.queue.put_nowait({"type": "websocket.receive", "text": str(payload, "utf-8")})
        except UnicodeDecodeError:
            self._fail(CloseCode.INVALID_DATA, "a text message must be UTF-8")

    def _pass_on(self, data: memoryview) -> memoryview:
        size = min(len(data), self._to_pass_on)
        self._to_pass_on -= size
        if not self._socket.transport.is_closing():
            self._socket.data_received(bytes(data[:size]))
        return data[size:]

    def _check_silence(self) -> None:
        socket = self._socket
        silence_s, now = socket.config.timeout_keep_alive, socket.loop.time()
        unfinished = self._head or self._payload is not None or self._to_pass_on or socket.frames
        if socket.read_paused:
            self._heard = now
        if unfinished and now - self._heard >= silence_s and not socket.close_sent:
            self._fail(CloseCode.POLICY_VIOLATION, f"the message stopped for {silence_s} s")
            socket.transport.abort()  # a peer that has stalled may never take the rest
        self._timer = socket.loop.call_later(silence_s / 8, self._check_silence)

    def _fail(self, code: CloseCode, reason: str) -> None:
        self._socket.conn.fail(code, reason)
        if self._socket.conn.close_sent:
            self._socket.handle_parser_exception()

    def pause_writing(self) -> None:
        self._socket.pause_writing()

    def resume_writing(self) -> None:
        self._socket.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._payload, self._socket.frames = None, []
        self._socket.connection_lost(exc)
