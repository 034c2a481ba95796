"""Single connections to Redis, with its errors translated in one place.

redis-py's client would add a pool, retries and reply callbacks to every command. A retry could
repeat a job, and the rest costs more than detecting in a frame, so we use its connections bare.
"""

import asyncio
import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import hiredis
import redis
import redis.asyncio

from seaspike.errors import SettingError
from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import Bytes

TIMEOUT_S = 10.0
CONNECT_S = 4.0
# Begins each script. A full Redis refuses new parcels, but must finish those that it has.
SCRIPT = "#!lua flags=allow-oom\n"

Command = tuple[str | int | bytes | list[Bytes], ...]  # a list is the last argument, in pieces
_TOO_SLOW = "Redis did not answer in time"
_OPTIONS = {"protocol": 2, "socket_connect_timeout": 2}
_WATCH_S = 0.5
_EMPTY_ARGUMENT = b"$0\r\n\r\n"
_READ_BYTES = 1 << 18
_pack: Callable[[Command], bytes] = hiredis.pack_command  # type: ignore[assignment]


def _connection(pool: Any, url: str, timeout_s: float | None) -> Any:
    try:
        return pool.from_url(url, socket_timeout=timeout_s, **_OPTIONS).make_connection()
    except (ValueError, TypeError, redis.RedisError):  # their text may quote the password
        raise SettingError(
            "the Redis URL must look like redis://[[user]:password@]host[:port][/db], or begin "
            "rediss:// or unix://; percent-encode any punctuation in the password"
        ) from None


def _encode(commands: Sequence[Command]) -> list[Bytes]:
    """Commands in Redis's protocol, with no copy made of an argument that is in pieces."""
    out: list[Bytes] = []
    for command in commands:
        if isinstance(pieces := command[-1], list):
            head = _pack((*command[:-1], b"")).removesuffix(_EMPTY_ARGUMENT)
            out += b"%b$%d\r\n" % (head, sum(map(len, pieces))), *pieces, b"\r\n"
        else:
            out.append(_pack(command))
    return out


def _translate(error: Exception) -> QueueError:
    if isinstance(error, redis.AuthenticationError):
        return QueueError("Redis refused the user name or password")
    if isinstance(error, redis.TimeoutError | TimeoutError):
        return QueueError(_TOO_SLOW)
    if isinstance(error, redis.ConnectionError | OSError):
        return QueueError(f"Redis is unreachable: {error}")
    return QueueError(f"Redis refused a command: {error}")


_FAILURES = redis.RedisError, hiredis.HiredisError, OSError


def checked(reply: Any) -> Any:
    """A reply, unless it is an error."""
    if isinstance(reply, Exception):
        raise reply if isinstance(reply, QueueError) else _translate(reply)
    return reply


class _Exchange(asyncio.Protocol):
    """An open connection. Replies come in the order of the commands, so any number may wait.

    One timer serves them all: it ends the connection if the next reply takes too long.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport, self._reader = transport, hiredis.Reader()
        self._loop = asyncio.get_running_loop()
        self._owed: deque[tuple[asyncio.Future[Any], float]] = deque()  # each with its timeout
        self._since = 0.0
        self._timer = self._loop.call_later(_WATCH_S, self._watch)
        transport.set_protocol(self)

    def ask(self, commands: Sequence[Command], timeout_s: float) -> list[asyncio.Future[Any]]:
        self.transport.writelines(_encode(commands))
        if not self._owed:
            self._since = self._loop.time()
        replies = []
        for _ in commands:
            replies.append(reply := self._loop.create_future())
            self._owed.append((reply, timeout_s))
        return replies

    def data_received(self, data: bytes) -> None:
        self._reader.feed(data)
        while self._owed and (reply := self._reader.gets()) is not False:
            self._answer(reply)

    def _answer(self, reply: Any) -> None:
        owed, self._since = self._owed.popleft()[0], self._loop.time()
        if not owed.cancelled():
            owed.set_result(reply)

    def _watch(self) -> None:
        self._timer = self._loop.call_later(_WATCH_S, self._watch)
        if self._owed and self._loop.time() - self._since > self._owed[0][1]:
            self.end(_TOO_SLOW)

    def connection_lost(self, exc: Exception | None) -> None:
        self.end("Redis is unreachable: it closed the connection")

    def end(self, reason: str) -> None:
        self._timer.cancel()
        self.transport.abort()
        while self._owed:
            self._answer(QueueError(reason))


class Link:
    """A connection for the event loop. redis-py opens it, with any TLS and password."""

    def __init__(self, url: str) -> None:
        # With a timeout redis-py uses wait_for, which can swallow a cancellation on Python 3.11.
        self._connection = _connection(redis.asyncio.ConnectionPool, url, None)
        self._exchange: _Exchange | None = None
        self._opening = asyncio.Lock()
        self.run_id = b""  # changes when Redis restarts

    async def open(self) -> _Exchange:
        """Connect, unless connected."""
        if self._exchange and not self._exchange.transport.is_closing():
            return self._exchange
        try:
            async with asyncio.timeout(CONNECT_S), self._opening:
                if not self._exchange or self._exchange.transport.is_closing():
                    await self.close()
                    self._exchange = await self._connect()
                return self._exchange
        except _FAILURES as error:
            raise _translate(error) from None

    async def _connect(self) -> _Exchange:
        await self._connection.send_command("INFO", "server")
        info = dict(re.findall(rb"(\w+):(\S+)", await self._connection.read_response()))
        if int(info[b"redis_version"].split(b".")[0]) < 7:
            raise QueueError(f"Redis 7 or later is needed, not {info[b'redis_version'].decode()}")
        self.run_id = info[b"run_id"]
        return _Exchange(self._connection._writer.transport)

    async def call(self, *commands: Command, timeout_s: float = TIMEOUT_S) -> list[Any]:
        """Send commands in one write, and wait for their replies."""
        replies = []
        for reply in (await self.open()).ask(commands, timeout_s):
            replies.append(checked(await reply))
        return replies

    async def close(self) -> None:
        if self._exchange:
            self._exchange.end("the connection to Redis was closed")
        self._exchange = None
        await self._connection.disconnect(nowait=True)


class BlockingLink:
    """A connection for one thread."""

    def __init__(self, url: str, timeout_s: float = TIMEOUT_S) -> None:
        self._connection = _connection(redis.ConnectionPool, url, timeout_s)
        self._reader, self._buffer = hiredis.Reader(), bytearray(_READ_BYTES)

    def call(self, *commands: Command) -> Any:
        """Send commands in one write, and return the last reply. Any failure closes the link."""
        try:
            if self._connection._sock is None:
                self._connection.connect()
            socket = self._connection._sock
            socket.sendall(b"".join(_encode(commands)))
            for _ in commands:
                while (reply := self._reader.gets()) is False:
                    if not (size := socket.recv_into(self._buffer)):
                        raise ConnectionResetError("it closed the connection")
                    self._reader.feed(self._buffer, 0, size)  # type: ignore[arg-type]
                checked(reply)
        except BaseException as error:
            self.close()
            raise _translate(error) if isinstance(error, _FAILURES) else error from None
        return reply

    def close(self) -> None:
        self._connection.disconnect()
        self._reader = hiredis.Reader()
