"""Single connections to Redis, with its errors translated in one place.

redis-py's client would add a pool, retries and reply callbacks to every command. A retry could
repeat a job, and the rest costs more than detecting in a frame, so we use its connections bare.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from typing import Any

import hiredis
import redis
import redis.asyncio

from seaspike.errors import SettingError
from seaspike_workers.errors import QueueError, QueueFullError
from seaspike_workers.jobs import Bytes
from seaspike_workers.queues.redis_scripts import CONNECT, SCRIPTS

TIMEOUT_S = 10.0
CONNECT_S = 4.0
UNCHECKED_S = 0.1  # a connection that has lain idle for longer is tried before it is trusted

Command = tuple[Any, ...]  # a list as the last argument is that argument, in pieces
_FAILURES = redis.RedisError, OSError
# These override the URL's options, which could otherwise change the form of replies.
_OPTIONS = {
    "protocol": 2,
    "decode_responses": False,
    "health_check_interval": 0,
    "retry_on_timeout": False,
    "socket_connect_timeout": 2,
}
_EMPTY_ARGUMENT = b"$0\r\n\r\n"
_pack: Callable[[Command], bytes] = hiredis.pack_command


def info_fields(info: bytes) -> dict[bytes, bytes]:
    return dict(line.partition(b":")[::2] for line in info.splitlines())


def _connection(module: Any, url: str, **options: Any) -> Any:
    try:
        given = module.connection.parse_url(url) | _OPTIONS | options
        return module.ConnectionPool(**given).make_connection()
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


def _set_up(info: bytes) -> tuple[bytes, list[Command]]:
    """A Redis's run id, which changes when it restarts, and the first commands to give it."""
    fields = info_fields(info)
    version, run_id = fields[b"redis_version"].decode(), fields[b"run_id"]
    if int(version.split(".")[0]) < 7:
        raise QueueError(f"Redis 7 or later is needed, not {version}")
    loads = [("SCRIPT", "LOAD", text) for text in SCRIPTS]
    return run_id, [*loads, CONNECT(run_id, secrets.token_hex(8))]


def _translate(error: Exception) -> QueueError:
    if isinstance(error, redis.AuthenticationError):
        return QueueError("Redis refused the user name or password")
    if isinstance(error, redis.TimeoutError | TimeoutError):
        return QueueError("Redis did not answer in time")
    if isinstance(error, redis.ConnectionError | OSError):
        return QueueError(f"Redis is unreachable: {error}")
    if isinstance(error, redis.OutOfMemoryError):
        return QueueFullError(f"Redis is full: {error}")
    return QueueError(f"Redis refused a command: {error}")


class Link:
    """A connection for the event loop, for one call at a time. Any failure closes it."""

    def __init__(self, url: str) -> None:
        # With a timeout redis-py uses wait_for, which can swallow a cancellation on Python 3.11.
        self._connection = _connection(redis.asyncio, url, socket_timeout=None)
        self._turn = asyncio.Lock()
        self._used = 0.0
        self.run_id = b""

    async def call(self, *commands: Command, timeout_s: float = TIMEOUT_S) -> list[Any]:
        """Send commands in one write, and wait for their replies.

        One for which Redis had no room has a QueueFullError in place of its reply.
        """
        try:
            async with asyncio.timeout(timeout_s), self._turn:
                try:
                    if self.run_id and time.monotonic() - self._used > UNCHECKED_S:
                        await self._close_if_broken()
                    if not self.run_id:
                        await self._connect()
                    return await self._exchange(commands)
                except BaseException:
                    await self.close()
                    raise
        except _FAILURES as error:
            raise _translate(error) from None

    async def _close_if_broken(self) -> None:
        try:
            await self._exchange([("PING",)])
        except _FAILURES:
            await self.close()

    async def _connect(self) -> None:
        async with asyncio.timeout(CONNECT_S):
            run_id, commands = _set_up(*await self._exchange([("INFO", "server")]))
            await self._exchange(commands)
        self.run_id = run_id

    async def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        await self._connection.send_packed_command(_encode(commands), check_health=False)
        replies = []
        for _ in commands:
            try:
                replies.append(await self._connection.read_response())
            except redis.OutOfMemoryError as error:
                replies.append(_translate(error))
        self._used = time.monotonic()
        return replies

    async def close(self) -> None:
        self.run_id = b""
        await self._connection.disconnect(nowait=True)


class BlockingLink:
    """A connection for one thread. Any failure closes it.

    A command for which Redis had no room has None for its reply.
    """

    def __init__(self, url: str, timeout_s: float) -> None:
        self._connection = _connection(
            redis, url, socket_timeout=timeout_s, socket_read_size=1 << 17
        )
        self._timeout_s = timeout_s
        self._open = False
        self._unread = 0

    def call(self, *commands: Command) -> Any:
        """Send commands in one write, and return the last reply."""
        self.send(*commands)
        return self.last_reply()

    def send(self, *commands: Command) -> None:
        """Send commands without waiting. If one fails, so does the next wait for a reply."""
        try:
            if not self._open:
                self._write([("INFO", "server")])
                self._write(_set_up(self._read())[1])
                self._read()
                self._open = True
            self._write(commands)
        except _FAILURES as error:
            raise self._failed(error) from None

    def await_last_reply(self) -> None:
        """Wait until it begins to arrive, and leave it in the socket."""
        try:
            self._read(leave=1)
            if not self._connection.can_read(self._timeout_s):
                raise TimeoutError
        except _FAILURES as error:
            raise self._failed(error) from None

    def last_reply(self) -> Any:
        try:
            return self._read()
        except _FAILURES as error:
            raise self._failed(error) from None

    def _write(self, commands: Sequence[Command]) -> None:
        self._connection.send_packed_command([b"".join(_encode(commands))], check_health=False)
        self._unread += len(commands)

    def _read(self, leave: int = 0) -> Any:
        reply = None
        while self._unread > leave:
            self._unread -= 1
            try:
                reply = self._connection.read_response()
            except redis.OutOfMemoryError:
                reply = None
        return reply

    def _failed(self, error: Exception) -> QueueError:
        self.close()
        return _translate(error)

    def close(self) -> None:
        self._open, self._unread = False, 0
        self._connection.disconnect()
