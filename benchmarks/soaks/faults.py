"""Four streams through two API processes, while workers, an API and Redis are killed at random."""

import asyncio
import os
import random
import signal
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from itertools import count

from benchmarks import loads
from benchmarks.soaks import Check
from benchmarks.soaks.audit import Place, Seen, audit
from seaspike import AsyncClient
from seaspike.client import Message
from tests.servers import Redis, Serve

STREAMS = 4
RATE = 250  # frames a second on each stream, so that the run lasts for many faults
PATIENCE_S = 120
MARKS = 251


def marked_frames() -> loads.Block:
    """Frame n has an echo at cell ``mark(n)``, so that a result shows which frame it is from."""
    frames = loads.sea(MARKS)
    for n, frame in enumerate(frames):
        frame[mark(n)] = 300
    return frames


def mark(n: int) -> int:
    return 2000 + 8 * (n % MARKS)


async def send(url: str, stream: str, total: int) -> tuple[list[Seen], int]:
    """Every answer, and how many of them were not the result of the frame whose turn it was."""
    frames = marked_frames()

    async def messages() -> AsyncIterator[Message]:
        for n in range(total):
            if n % 10 == 0:
                await asyncio.sleep(10 / RATE)
            yield Message(frames[n % MARKS], id=str(n))

    answered, wrong, turns = [], 0, count()
    async for result in AsyncClient(url, patience_s=PATIENCE_S).send(stream, messages()):
        n = next(turns)
        if "error" in result:
            wrong += 1
            continue
        loudest = max(result["detections"], key=lambda found: found["power_db"], default={})
        wrong += (result["id"], loudest.get("cell")) != (str(n), mark(n))
        answered.append(Seen(result["id"], Place.of(result["cursor"])))
    return answered, wrong


async def watch(url: str, stream: str, feed: list[Seen]) -> None:
    client = AsyncClient(url, patience_s=PATIENCE_S)
    async with aclosing(client.watch(stream, after="0", include="plots")) as items:
        async for item in items:
            feed.append(Seen(item.get("id"), Place.of(item.get("gap", item)["cursor"])))


async def wreck(redis: Redis, apis: list[Serve], done: asyncio.Event, seed: int) -> Counter[str]:
    """Kill something every few seconds, with SIGKILL, and start again what is not replaced."""
    rng, kills = random.Random(seed), Counter[str]()
    victims: list[str] = []
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), rng.uniform(1, 4))
            return kills
        victims = victims or rng.sample(["workers", "workers", "API processes", "Redis"], 4)
        victim, api = victims.pop(), rng.choice(apis)
        if victim != "workers":
            process = redis if victim == "Redis" else api
            process.kill()
            await asyncio.sleep(rng.uniform(0, 1))
            await asyncio.to_thread(process.start)
        elif pids := api.worker_pids:
            os.kill(rng.choice(pids), signal.SIGKILL)
        else:
            continue
        kills[victim] += 1


async def run(frames: int, seed: int) -> list[Check]:
    feeds: list[list[Seen]] = [[] for _ in range(STREAMS)]
    done = asyncio.Event()
    with Redis() as redis, Serve(redis=redis) as first, Serve(redis=redis) as second:
        apis = [first, second]
        async with asyncio.TaskGroup() as group:
            watching = [  # each through the API that its sender does not use
                group.create_task(watch(apis[(n + 1) % 2].url, f"radar-{n}", feeds[n]))
                for n in range(STREAMS)
            ]
            wrecking = group.create_task(wreck(redis, apis, done, seed))
            sent = await asyncio.gather(
                *(send(apis[n % 2].url, f"radar-{n}", frames // STREAMS) for n in range(STREAMS))
            )
            done.set()
            kills = await wrecking
            await asyncio.sleep(8)  # for subscribers to reconnect and catch up
            for task in watching:
                task.cancel()

    results, wrong = sum(len(seen) for seen, _ in sent), sum(wrong for _, wrong in sent)
    breaches = sum(map(audit, (seen for seen, _ in sent), feeds), Counter[str]())
    gaps = [sum(item.id is None for item in feed) for feed in feeds]
    killed = ", ".join(f"{victim} {times}" for victim, times in sorted(kills.items()))
    return [
        ("Each kind of process was killed", killed, len(kills) == 3),
        (
            "One result a frame, its own, in order",
            f"{results:,} results for {frames:,} frames, {wrong} wrong",
            results == frames and not wrong,
        ),
        *(
            (f"No {kind} on the feeds", str(breaches[kind]), not breaches[kind])
            for kind in ("duplicates", "unannounced gaps", "results missing")
        ),
        (
            "Gaps come only from Redis's restarts",
            f"{sum(gaps)} gaps beside {sum(map(len, feeds)) - sum(gaps):,} results",
            max(gaps) <= kills["Redis"],
        ),
    ]
