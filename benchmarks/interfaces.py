"""Dwells and tracks through Python, HTTP and WebSocket, in short and long messages.

python -m benchmarks.interfaces

The service uses Redis and one worker. Each stream is warmed by the first half of its messages, and
timed on the second. HTTP waits for each answer before it sends the next message.
"""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import numpy as np

import seaspike
from seaspike_models.report import table
from tests.servers import Redis, Serve


def cases() -> Iterator[tuple[str, np.ndarray, dict[str, Any]]]:
    sea = seaspike.Sea(2, cnr_db=20, doppler_hz=40, doppler_width_hz=25).frames(19_200, 700, seed=3)
    yield "Power of 12 pulses", sea, {"pulses": 12, "prf_hz": 1000}
    yield "Doppler over 48", sea, {"pulses": 48, "integration": "doppler", "prf_hz": 1000}
    scene = seaspike.harbour(radar=seaspike.Radar(spokes=1200, cells=900))
    video = np.concatenate([message.samples for message in scene.messages(16, 1200)])
    yield "Video to tracks", video, scene.settings | {"track": True}


def rate(send: Callable[[np.ndarray], object], messages: np.ndarray) -> float:
    """Millions of samples a second."""
    early, late = np.split(messages, 2)
    send(early)
    start = perf_counter()
    send(late)
    return late.size / (perf_counter() - start) / 1e6


def rates(client: seaspike.Client, name: str, messages: np.ndarray, given: Any) -> list[float]:
    detector = seaspike.Detector(**given)
    senders = (
        lambda some: [detector.process(message).plots for message in some],
        lambda some: [client.post(f"post-{name}", message, **given) for message in some],
        lambda some: list(client.send(f"send-{name}", list(some), **given)),
    )
    return [rate(send, messages) for send in senders]


def main() -> None:
    rows: list[list[Any]] = []
    with Redis() as redis, Serve(redis=redis) as api, seaspike.Client(api.url) as client:
        for name, samples, given in cases():
            for frames in 12, 1200:
                messages = samples.reshape(-1, frames, samples.shape[1])
                rows.append([name, frames, *rates(client, str(len(rows)), messages, given)])
    print(table(["Million samples a second", "Frames", "Python", "HTTP", "WebSocket"], rows))


if __name__ == "__main__":
    main()
