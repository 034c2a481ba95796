"""The process that reads uploaded files, within limits of time and memory.

Each line of its input names a file. It leaves the answer beside that file, as plain arrays, and
then writes an empty line.
"""

import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.files.faults import reading
from seaspike.rcs.measurements import Measurements, Source
from seaspike.rcs.options import ReadOptions
from seaspike.rcs.reading import read_measurements

MAX_VALUES = 16 << 20
MAX_SECONDS = 30
MAX_MEMORY_BYTES = 1 << 30

_ANSWER = ".answer.npz"  # no upload's name starts with a dot
_ERRORS = {error.code: error for error in (InputError, LimitError, SettingError)}


def request(path: Path, options: ReadOptions) -> bytes:
    """The line that asks for a file to be read."""
    given = options.model_dump(include=set(ReadOptions.model_fields))
    return orjson.dumps([str(path), given, MAX_SECONDS], option=orjson.OPT_APPEND_NEWLINE)


def answer_for(path: Path) -> Measurements:
    """What the process found in a file, or its error, raised."""
    with np.load(path.with_name(_ANSWER), allow_pickle=False) as arrays:
        if "error" in arrays:
            code, detail = arrays["error"].tolist()
            raise _ERRORS[code](detail)
        source, names = Source(*arrays["source"].tolist()), arrays["names"].tolist()
        optional = arrays.get("range_m"), arrays.get("axis_dbsm")
        return Measurements(arrays["values"], source, names, *optional)


def _serve() -> None:
    import_module("scipy.io")  # so that the libraries themselves are outside the limit
    import_module("h5py")
    _limit_memory()
    for line in sys.stdin.buffer:
        name, options, seconds = orjson.loads(line)
        signal.setitimer(signal.ITIMER_REAL, seconds)  # which ends the process, even within C
        np.savez(Path(name).with_name(_ANSWER), **_read(Path(name), ReadOptions(**options)))
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(flush=True)


def _read(path: Path, options: ReadOptions) -> dict[str, Any]:
    try:
        with reading("uploaded"):
            _refuse_outside_data(path)
            found = read_measurements(path, options, MAX_VALUES)
    except (InputError, SettingError) as error:
        return {"error": [error.code, str(error)]}
    return {name: value for name, value in vars(found).items() if value is not None}


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (held + MAX_MEMORY_BYTES, hard))


def _refuse_outside_data(path: Path) -> None:
    """An HDF5 dataset can name other files as its storage, and those would be the server's."""
    import h5py

    def visit(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
            raise InputError(f"{name!r:.80} keeps its data in another file; send one that holds it")

    if h5py.is_hdf5(path):
        with reading("HDF5"), h5py.File(path, "r") as file:
            file.visititems(visit)


if __name__ == "__main__":
    _serve()
