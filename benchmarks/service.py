"""The service, beside LitServe and FastAPI with Celery running the same detector.

    python -m benchmarks.service [--seconds 4] [--workers N] [--only PART ...]

Load, API, Redis and workers all share this machine. A frame is 4096 cells of complex64, and a
subscriber reads the feed whenever seaspike is timed.
"""

import argparse
import asyncio
import base64
import io
import os
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import httpx
import numpy as np
import orjson
import psutil
import uvloop

from benchmarks import loads, usage
from benchmarks.loads import CELLS, Block, Poster, Subscriber, paced
from seaspike import AsyncClient
from seaspike.client import Message
from seaspike_app.config import Config
from tests.servers import Process, Redis, Serve, free_port

PARTS = "frames", "blocks", "latency", "subscribers", "post", "largest", "local", "rivals"
WARM_UP_S = 0.5
JSON = "application/json"

Load = Callable[[str, float], Awaitable[int]]  # (stream, seconds) -> frames answered

FRAMES = loads.sea(256)
BLOCKS = np.split(FRAMES, 8)


def as_json(frame: Block) -> bytes:
    parts = {"i": frame.real.copy(), "q": frame.imag.copy()}
    return orjson.dumps(parts, option=orjson.OPT_SERIALIZE_NUMPY)


def as_npy(frame: Block) -> bytes:
    np.save(file := io.BytesIO(), frame)
    return file.getvalue()


def as_base64(frame: Block) -> bytes:
    return b'{"iq":"%b"}' % base64.b64encode(frame)


class Fed(NamedTuple):
    """What subscribers saw. ``rate`` is the one reached, and the delays are from send to feed."""

    rate: float
    median_ms: float
    p99_ms: float
    gaps: int
    missing: int


class Bench:
    """Loads on one running seaspike, and the figures that they give."""

    def __init__(self, api: Serve, redis: Redis | None, seconds: float) -> None:
        self.url, self.seconds = api.url, seconds
        self.roles = usage.roles(redis, api) | {"client": [psutil.Process()]}
        self.cpu_us: dict[str, float] = {}  # a frame, in the last load

    async def rate(self, name: str, load: Load, streams: int = 1) -> float:
        """Frames a second, over all the streams."""
        names = [f"{name}-{n}" for n in range(streams)]
        subscribers = [Subscriber(self.url, stream) for stream in names]
        await asyncio.gather(*(load(stream, WARM_UP_S) for stream in names))
        before = {role: usage.cpu_s(group) for role, group in self.roles.items()}
        start = perf_counter()
        frames = sum(await asyncio.gather(*(load(stream, self.seconds) for stream in names)))
        elapsed = perf_counter() - start
        self.cpu_us = {
            role: (usage.cpu_s(group) - before[role]) / frames * 1e6
            for role, group in self.roles.items()
        }
        for subscriber in subscribers:
            await subscriber.stop()
            if subscriber.gaps or not subscriber.arrivals:
                raise RuntimeError(f"a subscriber to {name} did not keep up")
        return frames / elapsed

    def spent(self, load: str) -> None:
        """Print the CPU time a frame of the last load."""
        times = ", ".join(f"{us:.0f}" for us in self.cpu_us.values())
        row(f"CPU time a frame, {load}: {', '.join(self.cpu_us)}", f"{times} us", "")

    def over_websocket(self, messages: Any) -> Load:
        return lambda name, seconds: loads.stream(self.url, name, paced(messages, seconds))

    def by_post(self, content_type: str, encode: Callable[[Block], bytes], query: str = "") -> Load:
        def load(name: str, seconds: float) -> Awaitable[int]:
            poster = Poster(f"{self.url}/v1/streams/{name}/frames{query}", content_type)
            return loads.post(poster, encode, FRAMES, seconds, at_once=16)

        return load

    async def to_feed(self, stream: str, rate: float, subscribers: int) -> Fed:
        readers = [Subscriber(self.url, stream) for _ in range(subscribers)]
        while not all(reader.arrivals for reader in readers):
            await loads.stream(self.url, stream, paced(FRAMES, WARM_UP_S, rate))
        sent: dict[str, float] = {}

        async def messages() -> AsyncIterator[Message]:
            async for frame in paced(FRAMES, self.seconds, rate):
                sent[id := str(len(sent))] = perf_counter()
                yield Message(frame, id=id)

        # The window is so wide that a stall shows as latency, and cannot hold the next frames back.
        await loads.stream(self.url, stream, messages(), window=10**6)
        await asyncio.sleep(1)
        await asyncio.gather(*(reader.stop() for reader in readers))
        delays = [r.arrivals[id] - sent[id] for r in readers for id in sent if id in r.arrivals]
        gaps = sum(reader.gaps for reader in readers)
        missing = len(sent) * subscribers - len(delays)
        median, p99 = np.percentile([*delays, *[np.inf] * missing], [50, 99], method="higher")
        return Fed(len(sent) / self.seconds, median * 1e3, p99 * 1e3, gaps, missing)

    def memory(self) -> str:
        api, worker = (usage.peak_mb(self.roles[role]) for role in ("API", "worker"))
        return f"{api:.0f} MB, {worker:.0f} MB"


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


async def through_redis(bench: Bench, parts: list[str]) -> float:
    single = await bench.rate("frames", bench.over_websocket(FRAMES))
    row("Single frames over WebSocket", f"{single:,.0f} frames/s", "")
    bench.spent("singly")
    if "latency" in parts:
        fed = await bench.to_feed("paced", 2000, 1)
        name = f"Send to feed at {fed.rate:,.0f} frames/s: median, 99th percentile"
        row(name, f"{fed.median_ms:.2f} ms, {fed.p99_ms:.2f} ms", "2, 8")
    if "blocks" in parts:
        rate = await bench.rate("blocks", bench.over_websocket(BLOCKS), streams=2)
        name = f"Blocks of {len(BLOCKS[0])} frames, on two streams"
        row(name, f"{rate * CELLS / 1e6:.0f} million cells/s", "70")
        bench.spent("in blocks")
    if "subscribers" in parts:
        fed = await bench.to_feed("crowd", 200, 100)
        seen = f"{fed.gaps} gaps, {fed.missing} missing, median {fed.median_ms:.1f} ms"
        row(f"100 subscribers at {fed.rate:.0f} frames/s", seen, "0, 0")
    if "post" in parts:
        for name, *body in (
            ("raw samples", "application/octet-stream", bytes, f"?format=cf32_le&cells={CELLS}"),
            (".npy", "application/x-npy", as_npy),
            ("JSON", JSON, as_json),
        ):
            rate = await bench.rate("post", bench.by_post(*body))
            row(f"Single frames by POST, {name}", f"{rate:,.0f} frames/s", "")
    row("Peak memory so far: API, worker", bench.memory(), "300")
    if "largest" in parts:
        block = np.tile(FRAMES, ((64 << 20) // FRAMES.nbytes, 1))
        rate = await bench.rate("largest", bench.over_websocket([block]))
        row("Blocks of 64 MiB", f"{rate * CELLS / 1e6:.0f} million cells/s", "30")
        bench.spent("in 64 MiB")
        async with AsyncClient(bench.url) as client:
            await client.post("largest", block)
        row("Peak memory with those: API, worker", bench.memory(), "1,000")
    return single


async def in_process(bench: Bench) -> None:
    rate = await bench.rate("frames", bench.over_websocket(FRAMES))
    row("Without Redis: single frames", f"{rate:,.0f} frames/s", "")
    rate = await bench.rate("blocks", bench.over_websocket(BLOCKS))
    row("Without Redis: blocks", f"{rate * CELLS / 1e6:.0f} million cells/s", "")


class Rival(Process):
    """A Python module run as a program. It is ready when ``probe`` answers 200."""

    def __init__(self, *words: object, probe: str | None = None, **env: str) -> None:
        paths = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
        super().__init__(
            [sys.executable, "-m", *words], env | {"PYTHONPATH": os.pathsep.join(paths)}
        )
        self._probe = probe

    def is_ready(self) -> bool:
        with suppress(httpx.TransportError):
            return not self._probe or httpx.get(self._probe, verify=False).is_success
        return False

    def stop(self) -> None:
        for child in psutil.Process(self.pid).children(recursive=True):
            with suppress(ProcessLookupError):
                os.kill(child.pid, signal.SIGKILL)
        self.kill()


async def rival_rate(port: int, encode: Callable[[Block], bytes], seconds: float) -> float:
    """The best over a few numbers of requests in flight."""
    poster, best = Poster(f"http://127.0.0.1:{port}/predict", JSON), 0.0
    await loads.post(poster, encode, FRAMES, WARM_UP_S, 4)
    await loads.post(poster, encode, FRAMES, WARM_UP_S, 4)  # the first may have gone on loading
    for at_once in (4, 32):
        start = perf_counter()
        frames = await loads.post(poster, encode, FRAMES, seconds / 2, at_once)
        best = max(best, frames / (perf_counter() - start))
    return best


def litserve_rate(seconds: float) -> float:
    """The best of one or two workers, on either of its transports."""
    rates = []
    for options in (["1"], ["2"], ["1", "fast"], ["2", "fast"]):
        port = free_port()
        module, probe = "benchmarks.rivals.litserve_base64", f"http://127.0.0.1:{port}/health"
        with Rival(module, port, *options, probe=probe):
            rates.append(uvloop.run(rival_rate(port, as_base64, seconds)))
    return max(rates)


def celery_rate(seconds: float) -> float:
    port, module = free_port(), "benchmarks.rivals.celery_json"
    api = "uvicorn", f"{module}:api", "--port", port, "--log-level", "warning"
    worker = "celery", "-A", f"{module}:celery", "worker", "-c", 2, "--without-mingle"
    with (
        Redis() as redis,
        Rival(*worker, BROKER_URL=redis.url),
        Rival(*api, probe=f"http://127.0.0.1:{port}/docs", BROKER_URL=redis.url),
    ):
        return uvloop.run(rival_rate(port, as_json, seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="length of each load")
    parser.add_argument("--workers", type=int, help="as for seaspike serve")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    workers = options.workers or Config.parse(redis="redis://").own_workers

    row("Service", "Measured", "Aim")
    row("---", "---", "---")
    with Redis() as redis, Serve(redis=redis, workers=workers) as api:
        api.wait_for_workers(workers)
        ours = uvloop.run(through_redis(Bench(api, redis, options.seconds), options.only))
    if "local" in options.only:
        with Serve() as api:
            uvloop.run(in_process(Bench(api, None, options.seconds)))
    if "rivals" in options.only:
        for name, measure, aim in (
            ("LitServe, base64", litserve_rate, 5),
            ("FastAPI with Celery, JSON", celery_rate, 20),
        ):
            rate = measure(options.seconds)
            row(name, f"{rate:,.0f} frames/s; seaspike is {ours / rate:.1f}x", f"{aim}x")


if __name__ == "__main__":
    main()
