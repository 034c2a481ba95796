"""Setting up a long-lived process."""

import ctypes
import gc
import platform
import resource
import time
from contextlib import suppress
from threading import Thread

OPEN_FILES = 10_240
GIVE_BACK_S = 2
# For glibc's mallopt. Blocks reuse memory, which would otherwise be mapped afresh and faulted in
# page by page; and threads share it, where each would keep tens of MB of its own.
_MALLOC_OPTIONS = {
    -1: 64 << 20,  # M_TRIM_THRESHOLD
    -3: 32 << 20,  # M_MMAP_THRESHOLD
    -8: 1,  # M_ARENA_MAX
}


def tune_process() -> None:
    """Call once everything is loaded."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # the usual 1,024 would run out before our own limits do
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))
    # A full collection would otherwise walk every object of every library, for tens of ms.
    gc.collect()
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for option, value in _MALLOC_OPTIONS.items():
            libc.mallopt(option, value)
        Thread(target=_give_back_memory, args=[libc], name="memory", daemon=True).start()


def _give_back_memory(libc: ctypes.CDLL) -> None:
    """Or the process would hold for good what loading, or its worst backlog, once took."""
    while True:
        libc.malloc_trim(0)
        time.sleep(GIVE_BACK_S)
