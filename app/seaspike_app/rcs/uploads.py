"""Having an uploaded NumPy, MATLAB, HDF5 or netCDF file read in another process.

Their readers are C libraries, which a damaged file can crash or stall, and a few compressed bytes
can unpack to gigabytes. That process is ``reader.py``. It is slow to start, so it is kept.
"""

import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

import anyio
from anyio import to_thread

from seaspike.errors import InputError, LimitError
from seaspike.rcs.measurements import Measurements
from seaspike.rcs.options import ReadOptions
from seaspike_app.rcs import reader

_at_once = anyio.CapacityLimiter(2)
_idle: list[Popen[bytes]] = []


async def read_upload(body: bytes, filename: str, options: ReadOptions) -> Measurements:
    """What the file holds. Its name may give its units, or its kind where its bytes do not."""
    name = re.sub(r"[^\w.-]", "_", filename, flags=re.ASCII)[-100:].lstrip(".") or "upload"
    return await to_thread.run_sync(_read, body, name, options, limiter=_at_once)


def _read(body: bytes, name: str, options: ReadOptions) -> Measurements:
    with TemporaryDirectory(prefix="seaspike-") as folder:
        (path := Path(folder, name)).write_bytes(body)
        child = _live_reader()
        assert child.stdin
        assert child.stdout
        child.stdin.write(reader.request(path, options))
        child.stdin.flush()
        if child.stdout.readline():
            _idle.append(child)
            return reader.answer_for(path)
    child.communicate()
    if child.returncode == -signal.SIGALRM:
        raise LimitError(f"the file took over {reader.MAX_SECONDS} s to read")
    raise InputError("the file is damaged: it stopped its reader")


def _live_reader() -> Popen[bytes]:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            child.communicate()
        return child
    # In a group of its own, Ctrl-C does not reach it. It ends when our end of its pipe closes.
    command = sys.executable, "-P", "-m", reader.__name__
    return Popen(command, stdin=PIPE, stdout=PIPE, process_group=0)
