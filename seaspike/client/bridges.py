"""Carrying items, in order and with a bounded lead, between threads and event loops."""

import asyncio
import sys
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from seaspike.client.problems import ServiceError

Item = TypeVar("Item")

_LEAD = 192  # items that a consumer may fall behind before its producer waits


@dataclass
class _End:
    error: BaseException | None = None


async def read_in_thread(
    items: Iterable[Item], share: Callable[[Item], float]
) -> AsyncGenerator[Item, None]:
    """Iterate over something that may block, reading ahead until the items' shares sum to 1.

    The thread is a daemon, since nothing can interrupt a read from a silent radar.
    """
    loop = asyncio.get_running_loop()
    ready: asyncio.Queue[Item | _End] = asyncio.Queue()
    taken: SimpleQueue[float] = SimpleQueue()
    stopped = threading.Event()

    def hand_over(item: Item | _End) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(ready.put_nowait, item)

    def read() -> None:
        _held_open = sys.stdin  # Python aborts at exit if it must close this during our read
        ahead = 0.0
        try:
            for item in items:
                hand_over(item)
                ahead += share(item)
                while ahead >= 1:
                    ahead -= taken.get()
                if stopped.is_set():
                    return
        except BaseException as error:
            hand_over(_End(error))
        else:
            hand_over(_End())

    threading.Thread(target=read, name="seaspike-source", daemon=True).start()
    try:
        while not isinstance(item := await ready.get(), _End):
            taken.put(share(item))
            yield item
        if item.error:
            raise item.error
    finally:
        stopped.set()
        taken.put(float("inf"))


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":  # which uvloop does not run on
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


class LoopThread:
    """An event loop in a thread of its own, so that it works inside notebooks and other loops."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=_new_loop)
        self._loop = self._runner.get_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="seaspike-client", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with self._runner:
            self._runner.run(self._stop.wait())

    def run(self, call: Coroutine[Any, Any, Item]) -> Item:
        future = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def iterate(self, items: AsyncGenerator[Item, None]) -> Generator[Item, None, None]:
        ready: SimpleQueue[Item | _End] = SimpleQueue()

        async def pump() -> None:
            end = _End(ServiceError("the client was closed", "closed", retryable=False))
            try:
                async with aclosing(items):
                    async for item in items:
                        ready.put(item)
                        while ready.qsize() >= _LEAD:  # noqa: ASYNC110 (only behind a slow reader)
                            await asyncio.sleep(0.005)
                end = _End()
            except Exception as error:
                end = _End(error)
            finally:
                ready.put(end)

        pumping = asyncio.run_coroutine_threadsafe(pump(), self._loop)
        try:
            while not isinstance(item := ready.get(), _End):
                yield item
            if item.error:
                raise item.error
        finally:
            pumping.cancel()

    def stop(self, last: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run one last call, cancel the rest, and end the thread."""

        async def finish() -> None:
            try:
                await last()
            finally:
                self._stop.set()

        asyncio.run_coroutine_threadsafe(finish(), self._loop)
        if threading.current_thread() is not self._thread:  # the collector may call from there
            self._thread.join()
