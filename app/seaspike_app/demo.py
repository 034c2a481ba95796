"""The demo: sends simulated radars to the service, and prints what each detector finds."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing
from itertools import count
from typing import Any

import click

from seaspike.client import AsyncClient, Message
from seaspike_app import scenes
from seaspike_app.scenes import TICKS_PER_S

Result = dict[str, Any]

HEADING_EVERY_S = 20
FOUND, MISSED = "#", "."

_INTRODUCTION = f"""\
Two boats keep passing a ship, on a sea that turns from calm to spiky and back.
CA-CFAR and DBSCAN-CFAR get the same frames. Near the ship, its echo lifts
CA-CFAR's threshold over the boat's. Each line follows the nearer boat for a
second, with a mark a frame: {FOUND} found, {MISSED} missed. Ctrl-C stops."""
_HEADING = f"shape  ship m  boat m  {'CA-CFAR':{TICKS_PER_S}}  DBSCAN-CFAR"


async def run(url: str, token: str | None, seconds: int | None) -> None:
    """Feed the service for so many seconds, or for ever."""
    click.echo(f"\n{_INTRODUCTION}")
    began, clock = time.time(), time.monotonic()

    async def paced(scene: Callable[[int], scenes.Samples], turns: bool) -> AsyncIterator[Message]:
        for tick in count():
            await asyncio.sleep(clock + tick / TICKS_PER_S - time.monotonic())
            azimuth_deg = scenes.azimuth_at(tick) if turns else None
            yield Message(scene(tick), time=began + tick / TICKS_PER_S, azimuth_deg=azimuth_deg)

    async with AsyncClient(url, token) as client, AsyncExitStack() as stack:
        streams = [
            client.send("demo-ca", paced(scenes.harbour, False), method="ca", **scenes.HARBOUR),
            client.send("demo-dbscan", paced(scenes.harbour, False), **scenes.HARBOUR),
            client.send("demo-turning", paced(scenes.turning, True), **scenes.TURNING),
        ]
        for stream in streams:
            await stack.enter_async_context(aclosing(stream))
        for second in range(seconds) if seconds else count():
            if second % HEADING_EVERY_S == 0:
                click.secho(f"\nThe dashboard is at {url}/\n\n{_HEADING}", bold=True)
            ticks = [[await anext(stream) for stream in streams] for _ in range(TICKS_PER_S)]
            ca, dbscan, _ = zip(*ticks, strict=True)
            click.echo(_line(second, ca, dbscan))


def _line(second: int, ca: tuple[Result, ...], dbscan: tuple[Result, ...]) -> str:
    ship, *boats = scenes.harbour_targets(second)
    boat = min(boats, key=lambda boat: abs(boat.cell - ship.cell))
    track = [round(boat.cell + boat.cells_per_frame * frame) for frame in range(TICKS_PER_S)]
    by_ca, by_dbscan = (
        [
            any(detection["cell"] == cell for detection in result["detections"])
            for cell, result in zip(track, results, strict=True)
        ]
        for results in (ca, dbscan)
    )
    start_m, step_m = scenes.HARBOUR["range_start_m"], scenes.HARBOUR["range_step_m"]
    ranges = "  ".join(f"{start_m + step_m * target.cell:6.0f}" for target in (ship, boat))
    masked = sum(by_dbscan) - sum(by_ca) >= TICKS_PER_S / 2
    verdict = click.style("  CA is masked", fg="red") if masked else ""
    return f"{dbscan[-1]['shape']:5.1f}  {ranges}  {_marks(by_ca)}  {_marks(by_dbscan)}{verdict}"


def _marks(found: list[bool]) -> str:
    return "".join(click.style(FOUND, "green") if f else click.style(MISSED, "red") for f in found)
