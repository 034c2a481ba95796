"""Single connections to Redis, with its errors translated in one place.

redis-py's client would add a pool, retries and reply callbacks to every command. A retry could
repeat a job, and the rest costs more than detecting in a frame, so we use its connections bare.
"""

import asyncio
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hiredis
import redis
import redis.asyncio

from seaspike.errors import SettingError
from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import VERSION, Bytes

PREFIX = f"seaspike:{VERSION}:"  # releases whose formats differ never see each other's keys
TIMEOUT_S = 10.0
CONNECT_S = 4.0
# Begins each script. A full Redis refuses new parcels, but must finish those that it has.
SCRIPT = "#!lua flags=allow-oom\n"

Command = Sequence[str | int | Bytes | list[Bytes]]  # a list is one argument, in pieces
_TOO_SLOW = "Redis did not answer in time"
_OPTIONS = {"protocol": 2, "socket_connect_timeout": 2, "socket_read_size": 1 << 18}


def _connection(pool: Any, url: str, timeout_s: float | None) -> Any:
    try:
        return pool.from_url(url, socket_timeout=timeout_s, **_OPTIONS).make_connection()
    except (ValueError, TypeError, redis.RedisError):  # their text may quote the password
        raise SettingError(
            "the Redis URL must look like redis://[[user]:password@]host[:port][/db], or begin "
            "rediss:// or unix://; percent-encode any punctuation in the password"
        ) from None


def _encode(commands: Sequence[Command]) -> list[Bytes]:
    """Commands in Redis's protocol. Unlike redis-py's packer, this copies no samples."""
    out: list[Bytes] = []
    for command in commands:
        out.append(b"*%d\r\n" % len(command))
        for word in command:
            if isinstance(word, list):
                out += b"$%d\r\n" % sum(map(len, word)), *word, b"\r\n"
            else:
                text = str(word).encode() if isinstance(word, str | int) else word
                out.append(b"$%d\r\n%b\r\n" % (len(text), bytes(text)))
    return out


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except redis.AuthenticationError:
        raise QueueError("Redis refused the user name or password") from None
    except (redis.TimeoutError, TimeoutError):
        raise QueueError(_TOO_SLOW) from None
    except (redis.ConnectionError, OSError) as error:
        raise QueueError(f"Redis is unreachable: {error}") from None
    except redis.RedisError as error:
        raise QueueError(f"Redis refused a command: {error}") from None


class _Exchange(asyncio.Protocol):
    """An open connection. Replies come in the order of the calls, so any number may be waiting."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport, self._reader = transport, hiredis.Reader()
        self._loop = asyncio.get_running_loop()
        self._calls: deque[tuple[int, asyncio.Future[list[Any]], asyncio.TimerHandle]] = deque()
        self._replies: list[Any] = []
        transport.set_protocol(self)

    def call(self, commands: Sequence[Command], timeout_s: float) -> asyncio.Future[list[Any]]:
        self.transport.writelines(_encode(commands))
        answered = self._loop.create_future()
        timer = self._loop.call_later(timeout_s, self.end, _TOO_SLOW)
        self._calls.append((len(commands), answered, timer))
        return answered

    def data_received(self, data: bytes) -> None:
        self._reader.feed(data)
        while self._calls and (reply := self._reader.gets()) is not False:
            self._replies.append(reply)
            if len(self._replies) == self._calls[0][0]:
                replies, self._replies = self._replies, []
                self._answer(replies)

    def _answer(self, replies: list[Any]) -> None:
        _, answered, timer = self._calls.popleft()
        timer.cancel()
        if not answered.cancelled():
            answered.set_result(replies)

    def connection_lost(self, exc: Exception | None) -> None:
        self.end("Redis is unreachable: it closed the connection")

    def end(self, reason: str) -> None:
        self.transport.abort()
        while self._calls:
            self._answer([QueueError(reason)])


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
        with _translated():
            async with asyncio.timeout(CONNECT_S), self._opening:
                if not self._exchange or self._exchange.transport.is_closing():
                    await self.close()
                    self._exchange = await self._connect()
                return self._exchange

    async def _connect(self) -> _Exchange:
        await self._connection.send_command("INFO", "server")
        info = dict(re.findall(rb"(\w+):(\S+)", await self._connection.read_response()))
        if int(info[b"redis_version"].split(b".")[0]) < 7:
            raise QueueError(f"Redis 7 or later is needed, not {info[b'redis_version'].decode()}")
        self.run_id = info[b"run_id"]
        return _Exchange(self._connection._writer.transport)

    async def call(self, *commands: Command, timeout_s: float = TIMEOUT_S) -> list[Any]:
        """Send commands in one write, and wait for their replies."""
        replies = await (await self.open()).call(commands, timeout_s)
        for reply in replies:
            if isinstance(reply, hiredis.ReplyError):
                raise QueueError(f"Redis refused a command: {reply}")
            if isinstance(reply, QueueError):
                raise reply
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

    def call(self, *commands: Command) -> list[Any]:
        """Send commands in one write, and read their replies. Any failure closes the link."""
        with _translated():
            try:
                self._connection.send_packed_command([b"".join(_encode(commands))], False)
                return [self._connection.read_response() for _ in commands]
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        self._connection.disconnect()
