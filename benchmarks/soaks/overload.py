"""Ten times the load that the workers can take, from senders that never slow down.

A machine cannot make ten times the load that it can itself carry, so the worker is made slow: it
is stopped for most of each tenth of a second.
"""

import asyncio
import signal
import sys
from collections import Counter
from time import monotonic

import numpy as np
import psutil

from benchmarks import loads, usage
from benchmarks.soaks import Check
from tests.servers import Redis, Serve, Worker

STREAMS = 24  # enough for their own limits, together, to pass the whole service's
MOST_MB = {"API": 1000, "Redis": 100, "worker": 300}


# A process of its own: a thread would wait for the busy senders' GIL, and let the worker run on.
HOBBLE = """
import os, signal, sys, time
while True:
    os.kill(int(sys.argv[1]), signal.SIGSTOP)
    time.sleep(0.098)
    os.kill(int(sys.argv[1]), signal.SIGCONT)
    time.sleep(0.002)
"""


async def flood(url: str, body: bytes, rate: float, seconds: float) -> Counter[str]:
    """POST at a fixed rate, whether or not earlier requests have been answered."""
    query = f"format=cf32_le&cells={loads.CELLS}"
    posters = [
        loads.Poster(f"{url}/v1/streams/flood-{n}/frames?{query}", "application/octet-stream")
        for n in range(STREAMS)
    ]
    outcomes = Counter[str]()

    async def post(poster: loads.Poster) -> None:
        try:
            head, _ = await poster.post(body)
        except (OSError, EOFError):
            outcomes["dropped"] += 1
            return
        status = head.split()[1].decode()
        told = status in ("429", "503") and b"retry-after:" in head
        outcomes["answered" if status == "200" else "told to wait" if told else status] += 1

    async with asyncio.TaskGroup() as group:
        async for poster in loads.paced(posters, seconds, rate):
            group.create_task(post(poster))
    for poster in posters:
        poster.close()
    return outcomes


async def run(seconds: float) -> list[Check]:
    block = loads.sea(16)
    # The worker is not the service's own, which would take it for frozen and replace it.
    with Redis() as redis, Serve(redis=redis, workers=0) as api, Worker(redis) as worker:
        api.wait_for_workers(1)
        roles = usage.roles(redis, api) | {"worker": [psutil.Process(worker.pid)]}
        hobble = await asyncio.create_subprocess_exec(sys.executable, "-c", HOBBLE, str(worker.pid))
        try:
            start = monotonic()
            frames = await loads.stream(api.url, "gauge", loads.paced([block], 8), window=4)
            capacity = frames / len(block) / (monotonic() - start)
            flooding = asyncio.create_task(flood(api.url, block.tobytes(), 12 * capacity, seconds))
            streaming = asyncio.create_task(
                loads.stream(api.url, "slowed", loads.paced([block], seconds), window=8)
            )
            samples, end = [], monotonic() + seconds
            while monotonic() < end:
                samples.append([usage.resident_mb(group) for group in roles.values()])
                await asyncio.sleep(0.25)
        finally:
            hobble.kill()
            await hobble.wait()
            worker.signal(signal.SIGCONT)
        outcomes, streamed = await flooding, await streaming
        peaks = [usage.peak_mb(group) for group in roles.values()]
        ready = api.get("/readyz").status_code

    times = outcomes.total() / seconds / capacity
    thirds = [part.max(axis=0) for part in np.array_split(np.array(samples), 3)]
    return [
        ("The load was ten times capacity", f"{times:.1f} x {capacity:.0f} blocks/s", times >= 10),
        (
            "Each POST was answered, or told to wait",
            ", ".join(f"{n:,} {outcome}" for outcome, n in outcomes.most_common()),
            outcomes.keys() == {"answered", "told to wait"},
        ),
        ("A WebSocket sender was still served", f"{streamed:,} frames", streamed > 8 * len(block)),
        ("The service was ready afterwards", f"/readyz {ready}", ready == 200),
        *(
            (
                f"{role}: under {MOST_MB[role]} MB, and level within 10% at the end",
                ", ".join(f"{third[n]:.0f}" for third in thirds) + f" MB; peak {peaks[n]:.0f}",
                peaks[n] < MOST_MB[role] and thirds[2][n] < 1.1 * thirds[1][n],
            )
            for n, role in enumerate(roles)
        ),
    ]
