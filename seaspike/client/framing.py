"""Writing WebSocket frames (RFC 6455, 5.2) past the websockets library, which copies them thrice.

This is the one file of the client that relies on that library's internals. It saves over a tenth
of the CPU time to send a block, and puts many small messages in one write.
"""

import asyncio
import os
import struct
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from websockets.asyncio.client import ClientConnection
from websockets.frames import apply_mask  # type: ignore[attr-defined]
from websockets.protocol import State

WHOLE_TEXT, WHOLE_BINARY, MASKED = 0x81, 0x82, 0x80  # in a frame's first two bytes
_LARGE = 1 << 17

Payload = bytes | memoryview


def masked(payload: Payload, key: bytes, out: memoryview | None = None) -> Payload:
    """The payload with its mask applied or removed. A large one goes to ``out``, if given."""
    if len(payload) < _LARGE:
        return bytes(apply_mask(payload, key))
    # NumPy neither clears its memory nor, for a large block, faults it in page by page.
    out = np.empty(len(payload), np.uint8).data if out is None else out
    words = len(payload) // 4
    source, target = (np.frombuffer(buffer, np.uint32, words) for buffer in (payload, out))
    np.bitwise_xor(source, np.frombuffer(key, np.uint32)[0], out=target)
    out[4 * words :] = apply_mask(payload[4 * words :], key)
    return out


def frame_head(kind: int, length: int, flags: int = 0) -> bytes:
    """What comes before a payload and, with the flag MASKED, before its key."""
    if length < 126:
        return struct.pack("!BB", kind, flags | length)
    if length < 1 << 16:
        return struct.pack("!BBH", kind, flags | 126, length)
    return struct.pack("!BBQ", kind, flags | 127, length)


def _frame(kind: int, payload: Payload) -> tuple[bytes, Payload]:
    key = os.urandom(4)
    return frame_head(kind, len(payload), MASKED) + key, masked(payload, key)


async def write(socket: ClientConnection, pairs: Iterable[tuple[bytes, Payload]]) -> None:
    """Send pairs of a text and a binary message in one write, and wait if the peer is behind.

    Once the connection is closing this never returns: the reader takes what did arrive, and raises.
    """
    if socket.state is State.OPEN and not socket.transport.is_closing():
        pieces: list[Payload] = []
        for text, binary in pairs:
            pieces += *_frame(WHOLE_TEXT, text), *_frame(WHOLE_BINARY, binary)
        socket.transport.writelines(pieces)
        del pieces
        with suppress(OSError):
            await socket.drain()
            return
    await asyncio.Future()
