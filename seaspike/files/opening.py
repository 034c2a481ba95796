"""``seaspike.read``: hands a file or a pipe to the reader for its kind."""

import os
import shutil
import stat
import sys
import tempfile
import weakref
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from seaspike.errors import InputError, SettingError
from seaspike.files import axes, raw
from seaspike.files.arrays import choose_samples
from seaspike.files.containers import list_arrays
from seaspike.files.faults import reading
from seaspike.files.kinds import HEAD_BYTES, kind_of, kind_of_bytes
from seaspike.files.options import FileOptions
from seaspike.files.recording import Recording
from seaspike.files.text import read_text

_NO_FORMAT = (
    "this is no NumPy, MATLAB, HDF5, netCDF, SigMF or text file; for raw samples, set format "
    "(such as cf32_le, ci16_le or cu8) and cells"
)


def read(path: str | os.PathLike[str], **options: Any) -> Recording:
    """Open a recording: NumPy, MATLAB, HDF5, SigMF, IPIX netCDF, text or raw samples.

    ``read(path).iq`` is (frames, cells), and ``read(path).chunks()`` the same in bounded memory.
    The path "-" is standard input. A file with one sensible reading needs no option; otherwise
    the error lists the choices and names the option, one of the fields of ``FileOptions``.
    """
    given, file = FileOptions.parse(options), Path(path)
    with reading("input"):
        if str(path) == "-":
            return _read_pipe(lambda: nullcontext(sys.stdin.buffer), given)
        if not file.exists() and Path(f"{file}.sigmf-meta").exists():
            file = Path(f"{file}.sigmf-meta")
        if stat.S_ISFIFO(mode := file.stat().st_mode) or stat.S_ISCHR(mode):
            return _read_pipe(partial(file.open, "rb"), given)
        return _read_file(file, given)


def _read_file(path: Path, options: FileOptions) -> Recording:
    kind = kind_of(path, raw=options.format is not None)
    with reading(kind):
        if kind == "binary":
            raise SettingError(_NO_FORMAT)
        if kind == "raw":
            options.allow(kind, "format", "skip_bytes")
            start = options.skip_bytes
            nbytes = max(path.stat().st_size - start, 0)
            opener = partial(path.open, "rb")
            return raw.read_stored(opener, start, nbytes, str(options.format), options)
        if kind == "text":
            return read_text(path, options)
        if kind.startswith("SigMF"):
            from seaspike.files import sigmf

            return (sigmf.read_recording if kind == "SigMF" else sigmf.read_archive)(path, options)
        if kind == "netCDF":
            from seaspike.files.netcdf import read_netcdf

            return read_netcdf(path, options)
        arrays = list_arrays(path, kind)
        kind = "NumPy" if kind == "zip" else kind
        options.allow(kind, *axes.OPTIONS)
        return axes.arrange(kind, choose_samples(arrays, options.variable), options)


def _read_pipe(opener: raw.Opener, options: FileOptions) -> Recording:
    """Raw samples are read as they come. Any other kind is first copied to a temporary file."""
    if options.format is not None:
        options.allow("raw", "format", "skip_bytes")
        return raw.read_piped(opener, options.format, options)
    with opener() as stream:
        if not (head := stream.read(HEAD_BYTES)):
            raise InputError("the input is empty")
        if kind_of_bytes(head) == "binary":
            raise SettingError(_NO_FORMAT)
        folder = tempfile.TemporaryDirectory(prefix="seaspike-")
        path = Path(folder.name, "input")
        try:
            with path.open("wb") as copy:
                copy.write(head)
                shutil.copyfileobj(stream, copy)
            recording = _read_file(path, options)
        except BaseException:
            folder.cleanup()
            raise
    weakref.finalize(recording.read, folder.cleanup)
    return recording
