"""A worker as a process of its own. Run as a module, it is a child of ``seaspike serve``."""

import os
import signal
import sys
from collections.abc import Callable
from threading import Event, Thread

from seaspike_workers.logs import log_as_json
from seaspike_workers.queues.redis_jobs import RedisSource

_RESTARTED = "SEASPIKE_WORKER_RESTARTED"


def run(url: str, log_level: str, on_ready: Callable[[], object] = lambda: None) -> None:
    """Work until SIGTERM or SIGINT, and then finish the parcel in hand."""
    log_as_json(log_level)
    source, stop = RedisSource(url), Event()

    def ready() -> None:  # until now there was nothing to finish, and a signal ended us at once
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: Thread(target=stop.set).start())
        on_ready()

    # Slow to import, so after the URL's check.
    from seaspike_workers.worker import load_kernels, work

    if load_kernels() and _RESTARTED not in os.environ:
        # The compiler would keep 200 MB for good. Only once, in case there is nowhere to cache.
        os.execve(sys.executable, sys.orig_argv, os.environ | {_RESTARTED: "1"})
    work(source, stop, ready)


def _end_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes, however the parent ended
    os._exit(1)


if __name__ == "__main__":
    # In a group of our own, Ctrl-C reaches the parent alone, which needs us while it drains.
    # And should the parent die while we are stopped, the kernel hangs up on the orphaned group.
    os.setpgid(0, 0)
    Thread(target=_end_with_parent, daemon=True).start()
    run(os.environ["SEASPIKE_REDIS"], os.environ["SEASPIKE_LOG_LEVEL"], lambda: os.write(1, b"."))
