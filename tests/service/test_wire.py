"""What we add to uvicorn's protocols, on a real socket."""

import asyncio
import os
import random
from contextlib import asynccontextmanager
from functools import partial

import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import Response
from starlette.websockets import WebSocket
from uvicorn.server import ServerState
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode

from seaspike_app.web import wire

MOST_BYTES = 1 << 19


async def echo(scope, receive, send):
    if scope["type"] == "http":
        return await Response(b"<%b>" % await Request(scope, receive).body())(scope, receive, send)
    await (socket := WebSocket(scope, receive, send)).accept()
    while (message := await socket.receive())["type"] == "websocket.receive":
        await socket.send(message | {"type": "websocket.send"})
    return None


@asynccontextmanager
async def serving(silence_s=30):
    options = {"ws": wire.WebSocket, "ws_max_size": MOST_BYTES, "ws_per_message_deflate": False}
    config = uvicorn.Config(echo, timeout_keep_alive=silence_s, log_config=None, **options)
    protocol = partial(wire.Http, config, ServerState(), {})
    async with await asyncio.get_running_loop().create_server(protocol, "127.0.0.1") as server:
        yield server.sockets[0].getsockname()


async def exchange(address, *pieces):
    """All that the server says before it closes the connection."""
    reader, writer = await asyncio.open_connection(*address)
    for piece in pieces:
        writer.write(piece)
        await asyncio.sleep(0.01)
    answer = await reader.read()
    writer.close()
    await writer.wait_closed()
    return answer


def websocket(address):
    return connect("ws://{}:{}".format(*address), proxy=None, close_timeout=0.1)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [(b"", b""), (b"GET / HT", b""), (b"GET / HTTP/1.1\r\nA: " + b"a" * 70_000, b"HTTP/1.1 400")],
    ids=["silent", "unfinished", "endless"],
)
async def test_a_request_head_is_bounded_in_size_and_time(sent, answer):
    async with serving(silence_s=0.2) as address:
        assert (await exchange(address, sent))[:12] == answer


# As Java 17's HttpClient sends it.
OFFER = (
    b"POST / HTTP/1.1\r\nConnection: Upgrade, HTTP2-Settings\r\n%b\r\nHost: 127.0.0.1\r\n"
    b"HTTP2-Settings: AAEAAEAAAAIAAAABAAMAAABkAAQBAAAAAAUAAEAA\r\nUpgrade: h2c\r\n\r\n"
)


@pytest.mark.parametrize("cut", [30, -13, -10, -3])
@pytest.mark.parametrize(
    "request_bytes",
    [
        OFFER % b"Content-Length: 10" + b"0123456789",
        OFFER % b"Transfer-Encoding: chunked" + b"a\r\n0123456789\r\n0\r\n\r\n",
    ],
    ids=["sized", "chunked"],
)
async def test_an_offer_of_http2_is_declined_and_the_body_kept(request_bytes, cut):
    last = b"GET / HTTP/1.1\r\nConnection: close\r\n\r\n"
    async with serving() as address:
        pieces = request_bytes[:cut], request_bytes[cut:] + request_bytes, last
        answer = await exchange(address, *pieces)
    assert (answer.count(b"200 OK"), answer.count(b"<0123456789>")) == (3, 2)


@pytest.mark.parametrize("seed", range(4))
async def test_frames_are_read_as_the_library_wrote_them_however_they_are_cut(seed):
    rng, sent, frames = random.Random(seed), [], []
    for size in rng.sample([0, 1, 125, 126, 127, 65_535, 65_536, 200_003, MOST_BYTES] * 2, 18):
        text = rng.random() < 0.3
        payload = ("é" * (size // 2)).encode() if text else rng.randbytes(size)
        sent.append(payload.decode() if text else payload)
        kind, half = Opcode.TEXT if text else Opcode.BINARY, size // 2
        whole = [Frame(kind, payload)]
        parted = Frame(kind, payload[:half], False), Frame(Opcode.PING, b"?")
        frames += rng.choice([whole, whole, [*parted, Frame(Opcode.CONT, payload[half:])]])

    async def write():
        for frame in frames:
            data = frame.serialize(mask=True)
            cuts = sorted([rng.randrange(16), rng.randrange(16), rng.randrange(len(data))])
            for start, end in zip([0, *cuts], [*cuts, None], strict=True):
                socket.transport.write(data[start:end])
                if rng.random() < 0.5:
                    await asyncio.sleep(0.001)

    async with serving() as address, websocket(address) as socket:
        writing = asyncio.create_task(write())
        assert [await socket.recv() for _ in sent] == sent
        await writing


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (Frame(Opcode.BINARY, os.urandom(9000)).serialize(mask=True)[:-1], 1008),
        (Frame(Opcode.BINARY, b"first half", False).serialize(mask=True), 1008),
        (b"\x82", 1008),
        (Frame(Opcode.TEXT, b"\xff").serialize(mask=True), 1007),
        (Frame(Opcode.BINARY, b"not masked").serialize(mask=False), 1002),
    ],
    ids=["in a frame", "between fragments", "in a head", "not UTF-8", "not masked"],
)
async def test_a_message_that_stops_or_is_malformed_closes_the_socket(sent, code):
    async with serving(silence_s=0.1) as address, websocket(address) as socket:
        await asyncio.sleep(0.15)  # silence between messages does no harm
        await socket.send(b"whole")
        assert await socket.recv() == b"whole"
        socket.transport.write(sent)
        with pytest.raises(ConnectionClosed) as closed:
            await socket.recv()
    assert closed.value.rcvd.code == code


async def test_texts_that_share_a_write_come_whole_and_in_order_among_other_frames():
    rng = random.Random(0)
    sizes = rng.choices([1, 125, 126, 700, 70_000], k=200)
    sent = [rng.choice(["é", b"b"]) * size for size in sizes]
    async with serving() as address, websocket(address) as socket:

        async def send():
            for message in sent:
                await socket.send(message)
                await socket.ping()

        sending = asyncio.create_task(send())
        assert [await socket.recv() for _ in sent] == sent
        await sending
