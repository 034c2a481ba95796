"""Setting up a long-lived process."""

import ctypes
import gc
import platform
import resource
import time
from contextlib import suppress
from functools import cache
from threading import Thread

OPEN_FILES = 10_240
GIVE_BACK_S = 10
# For glibc's mallopt. Blocks reuse memory, which would otherwise be mapped afresh and faulted in
# page by page; and threads share it, where each would keep tens of MB of its own.
_MALLOC_OPTIONS = {
    -1: 64 << 20,  # M_TRIM_THRESHOLD
    -3: 32 << 20,  # M_MMAP_THRESHOLD
    -8: 1,  # M_ARENA_MAX
}
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_process() -> None:
    """Call once everything is loaded."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # the usual 1,024 would run out before our own limits do
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))
    if _glibc:
        for option, value in _MALLOC_OPTIONS.items():
            _glibc.mallopt(option, value)
    _give_back_memory()
    # A full collection would otherwise walk every object of every library, for tens of ms.
    gc.freeze()
    _keep_giving_back_memory()


def _give_back_memory() -> None:
    gc.collect()  # a closed connection's buffers are in a cycle, which old age would keep
    if _glibc:
        _glibc.malloc_trim(0)


@cache  # once a process
def _keep_giving_back_memory() -> None:
    """Or the process would hold for good what its worst burst of messages took."""

    def run() -> None:
        while True:
            time.sleep(GIVE_BACK_S)
            _give_back_memory()

    Thread(target=run, name="memory", daemon=True).start()
