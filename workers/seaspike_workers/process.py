"""A worker as a process of its own. Run as a module, it is a child of ``seaspike serve``."""

import ctypes
import os
import select
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread

from seaspike_workers.logs import log_as_json
from seaspike_workers.queues.interface import unique_name
from seaspike_workers.queues.redis_workers import RedisLease
from seaspike_workers.supervision import ALIVE, HEARTBEAT_S, NAME, READY

_PR_SET_PDEATHSIG = 1
_RESTARTED = "SEASPIKE_WORKER_RESTARTED"


def run(
    url: str, log_level: str, models: Path | None, on_ready: Callable[[], object] = lambda: None
) -> None:
    """Work until SIGTERM or SIGINT, and then finish the batches in hand."""
    log_as_json(log_level)
    lease, stop = RedisLease(url, os.environ.get(NAME) or unique_name()), Event()

    def ready() -> None:  # until now there was nothing to finish, and a signal ended us at once
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: Thread(target=stop.set).start())
        on_ready()

    # Slow to import, so after the URL's check.
    from seaspike_workers.worker import Worker, load_kernels

    if load_kernels() and _RESTARTED not in os.environ:
        # The compiler would keep 200 MB for good. Only once, in case there is nowhere to cache.
        os.execve(sys.executable, sys.orig_argv, os.environ | {_RESTARTED: "1"})
    Worker(lease, models, stop).run(ready)


def _answer_to_parent() -> None:
    """Show that we are not frozen. End when the parent's pipe closes, however the parent ended."""
    try:
        while not select.select([0], [], [], HEARTBEAT_S)[0]:
            os.write(1, ALIVE)
    finally:
        os._exit(1)


if __name__ == "__main__":
    # In a group of our own, Ctrl-C reaches the parent alone, which needs us while it drains.
    os.setpgid(0, 0)
    if sys.platform == "linux":  # a stopped process would never see its pipe close
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    Thread(target=_answer_to_parent, daemon=True).start()
    folder = os.environ["SEASPIKE_MODELS"]
    run(
        os.environ["SEASPIKE_REDIS"],
        os.environ["SEASPIKE_LOG_LEVEL"],
        Path(folder) if folder else None,
        lambda: os.write(1, READY),
    )
