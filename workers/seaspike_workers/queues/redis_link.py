"""Single connections to Redis, with its errors translated in one place.

redis-py's client would add a pool, retries and reply callbacks to every command. A retry could
repeat a job, and the rest costs more than detecting in a frame, so we use its connections bare.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import redis
import redis.asyncio

from seaspike.errors import SettingError
from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import VERSION, Bytes

PREFIX = f"seaspike:{VERSION}:"  # releases whose formats differ never see each other's keys
TIMEOUT_S = 10.0
# Begins each script. A full Redis refuses new parcels, but must finish those that it has.
SCRIPT = "#!lua flags=allow-oom\n"

Command = Sequence[str | int | Bytes | list[Bytes]]  # a list is one argument, in pieces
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
                out.append(b"$%d\r\n%b\r\n" % (len(text), text))
    return out


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except redis.AuthenticationError:
        raise QueueError("Redis refused the user name or password") from None
    except (redis.TimeoutError, TimeoutError):
        raise QueueError("Redis did not answer in time") from None
    except (redis.ConnectionError, OSError) as error:
        raise QueueError(f"Redis is unreachable: {error}") from None
    except redis.RedisError as error:
        raise QueueError(f"Redis refused a command: {error}") from None


class Link:
    """A connection for the event loop, used by one task at a time."""

    def __init__(self, url: str) -> None:
        self._connection = _connection(redis.asyncio.ConnectionPool, url, None)
        self._lock = asyncio.Lock()
        self.run_id = b""  # changes when Redis restarts

    @asynccontextmanager
    async def use(self, timeout_s: float = TIMEOUT_S) -> AsyncIterator[None]:
        """Hold the connection, opening it if need be. Any failure closes it."""
        with _translated():
            async with asyncio.timeout(timeout_s), self._lock:
                try:
                    if not await self._is_sound():
                        await self._connect()
                    yield
                except BaseException:
                    await self.close()
                    raise

    async def call(self, *commands: Command) -> list[Any]:
        """Send commands in one write, and read their replies."""
        await self._connection.send_packed_command(_encode(commands), check_health=False)
        return [await self._connection.read_response() for _ in commands]

    async def _is_sound(self) -> bool:
        try:
            return self._connection.is_connected and not await self._connection.can_read()
        except redis.ConnectionError:
            return False

    async def _connect(self) -> None:
        await self.close()
        await self._connection.connect()
        (text,) = await self.call(["INFO", "server"])
        info = dict(re.findall(rb"(\w+):(\S+)", text))
        if int(info[b"redis_version"].split(b".")[0]) < 7:
            raise QueueError(f"Redis 7 or later is needed, not {info[b'redis_version'].decode()}")
        self.run_id = info[b"run_id"]

    async def close(self) -> None:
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
