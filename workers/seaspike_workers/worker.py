"""The worker: keeps its lease, and gives each stream that it is assigned a thread of its own.

The threads take turns, since contending for the GIL would waste much of their time. A costly
message outlasts its turn and runs beside the others, so it does not hold them up.
"""

import gc
import logging
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

from seaspike import warming
from seaspike.kernels.compiling import on_compile
from seaspike_workers.errors import QueueError
from seaspike_workers.owner import RECONNECT_S, Owner
from seaspike_workers.queues.interface import STREAM_LOAD, Inbox, Lease
from seaspike_workers.tuning import tune_process
from seaspike_workers.turns import Turns

TURN_S = 0.08
UNSAVED_BYTES = 8 << 20  # of samples that the queue keeps for all of a worker's streams
ACTIVE_S = 3  # after its last job, a stream counts towards the load for so long
LOAD_WINDOW_S = 2
BUSY_LOAD = 0.5  # below which a worker keeps its streams, however idle the others are

log = logging.getLogger("seaspike")


def load_kernels() -> bool:
    """Get ready to detect, and say whether that took compiling."""
    compiled = Event()
    on_compile(compiled.set)
    on_compile(lambda: log.info("compiling the kernels; later starts will find them cached"))
    warming.warm_up()
    return compiled.is_set()


@dataclass
class _Stream:
    owner: Owner
    thread: Thread
    busy_s: float = 0.0  # at the start of this window
    share: float = 0.0  # of the last window that it spent on jobs

    def load(self, now: float) -> float:
        active = self.owner.working.locked() or now - self.owner.last_job < ACTIVE_S
        return self.share + STREAM_LOAD if active else 0.0


class Worker:
    """``models`` is the folder of the RCS models that streams may name."""

    def __init__(self, lease: Lease, models: Path | None, stop: Event) -> None:
        self._lease, self._models, self._stop = lease, models, stop
        self._streams: list[_Stream] = []
        self._turns = Turns(TURN_S)
        self._window_start = time.monotonic()

    def run(self, on_ready: Callable[[], object]) -> None:
        """Work until ``stop`` is set. The batches in hand are always finished."""
        tune_process()
        sys.setswitchinterval(0.001)  # how long one stream's Python can keep another's waiting
        connected = None
        with closing(self._lease):
            while not self._stop.is_set() or any(s.owner.working.locked() for s in self._streams):
                try:
                    least_other_load = self._lease.renew(self._load())
                    if not connected:
                        connected = True
                        log.info("worker ready")
                        on_ready()
                    self._balance(least_other_load)
                    self._share_unsaved_bytes()
                    for inbox in self._lease.assignments():
                        self._start(inbox)
                except QueueError as error:
                    if connected is not False:
                        log.warning("worker waiting for the queue", extra={"reason": str(error)})
                    connected = False
                    time.sleep(RECONNECT_S)

    def _start(self, inbox: Inbox) -> None:
        owner = Owner(inbox, self._models, self._turns, self._stop)

        def run() -> None:
            try:
                owner.run()
            except Exception:  # without its lease, the worker's streams go on elsewhere
                log.exception("a stream's owner failed", extra={"stream": inbox.stream})
                self._stop.set()

        self._streams.append(_Stream(owner, Thread(target=run, name="owner", daemon=True)))
        self._streams[-1].thread.start()
        log.debug("stream assigned", extra={"stream": inbox.stream})

    def _load(self) -> float:
        """The cores that its streams keep busy, and a little for each."""
        count = len(self._streams)
        self._streams = [stream for stream in self._streams if stream.thread.is_alive()]
        if len(self._streams) < count:
            gc.collect()  # a closed connection's buffers are in a cycle, which old age would keep
        now = time.monotonic()
        return sum(stream.load(now) for stream in self._streams)

    def _share_unsaved_bytes(self) -> None:
        now = time.monotonic()
        active = sum(stream.load(now) > 0 for stream in self._streams)
        for stream in self._streams:
            stream.owner.most_unsaved_bytes = UNSAVED_BYTES // max(active, 1)

    def _balance(self, least_other_load: float | None) -> None:
        """Once a window, hand over the stream that would best even out two workers' loads."""
        now = time.monotonic()
        if (window_s := now - self._window_start) < LOAD_WINDOW_S:
            return
        self._window_start = now
        for stream in self._streams:
            busy_s = stream.owner.busy_s
            stream.share, stream.busy_s = (busy_s - stream.busy_s) / window_s, busy_s
        if least_other_load is None or (load := self._load()) < BUSY_LOAD:
            return
        gap = load - least_other_load
        # With a margin, so that no stream goes to and fro.
        if movable := [s for s in self._streams if 0 < s.load(now) < gap / 1.5 - STREAM_LOAD]:
            min(movable, key=lambda s: abs(s.load(now) - gap / 2)).owner.should_hand_over = True
