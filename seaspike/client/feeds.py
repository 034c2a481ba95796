"""Subscribing: one stream's feed, resumed from its cursor, and all streams' feeds merged."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

import orjson

from seaspike.client.link import Link, stream_path
from seaspike.client.problems import Result, Retries, error_from
from seaspike.errors import SeaspikeError

OLDEST = "0"

Feed = AsyncGenerator[Result, None]

_POLL_S = 0.5


async def follow(
    link: Link, stream: str, after: str | None, include: str | None, retries: Retries
) -> Feed:
    """A stream's results and gaps, each once, across any number of connections."""
    path = stream_path(stream, "detections")
    while True:
        try:
            async with link.socket(path, {"after": after, "include": include}) as socket:
                retries.reached()
                assert socket.response
                after = after or socket.response.headers.get("Seaspike-Cursor")
                while True:
                    item = orjson.loads(await socket.recv(decode=False))
                    if "error" in item:
                        raise error_from(item["error"])
                    retries.progressed()
                    after = item.get("gap", item).get("cursor", after)
                    yield item
        except SeaspikeError as error:
            await retries.pause(error)


async def follow_all(
    names: Callable[[], Awaitable[list[str]]], feed: Callable[[str, str | None], Feed]
) -> Feed:
    """The feeds of all streams, merged. One that appears later is read from its first result."""
    merged: asyncio.Queue[Result | Exception] = asyncio.Queue(64)
    tasks: dict[str | None, asyncio.Task[None]] = {}

    async def forward(items: Feed) -> None:
        async with aclosing(items):
            async for item in items:
                await merged.put(item)

    async def discover() -> None:
        after = None
        while True:
            for name in await names():
                if name not in tasks:
                    tasks[name] = asyncio.create_task(report(forward(feed(name, after))))
            after = OLDEST
            await asyncio.sleep(_POLL_S)

    async def report(work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            await merged.put(error)

    tasks[None] = asyncio.create_task(report(discover()))
    try:
        while not isinstance(item := await merged.get(), Exception):
            yield item
        raise item
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)
