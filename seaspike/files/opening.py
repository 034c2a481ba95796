"""``seaspike.read``: hands a file or a pipe to the reader for its kind."""

import os
import shutil
import stat
import sys
import tempfile
import weakref
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from seaspike.errors import InputError, SettingError
from seaspike.files import geometry, raw
from seaspike.files.containers import list_arrays
from seaspike.files.faults import reading
from seaspike.files.kinds import HEAD_BYTES, kind_of, kind_of_bytes
from seaspike.files.options import FileOptions
from seaspike.files.recording import Recording

_READERS = {  # each kind's module and function, where it is more than a container of arrays
    "text": ("text", "read_text"),
    "SigMF": ("sigmf", "read_recording"),
    "SigMF archive": ("sigmf", "read_archive"),
    "netCDF": ("netcdf", "read_netcdf"),
    "WAV": ("wav", "read_wav"),
}
_NO_FORMAT = (
    "this is no NumPy, MATLAB, HDF5, netCDF, SigMF, WAV or text file; for raw samples, set "
    "format (such as cf32_le, ci16_le or cu8) and cells, and skip_bytes if they have a header"
)


def read(path: str | os.PathLike[str], **options: Any) -> Recording:
    """Open a recording: NumPy, MATLAB, HDF5, netCDF, SigMF, WAV, text or raw samples.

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
        try:
            return _read_file(file, given)
        except geometry.PositionError as error:
            raise InputError(f"{file}: {error}") from None


def _read_file(path: Path, options: FileOptions) -> Recording:
    kind = "raw" if options.skips_a_header else kind_of(path, raw=options.format is not None)
    with reading(kind):
        if kind == "binary":
            raise SettingError(_NO_FORMAT)
        if kind == "raw":
            options.allow(kind, *raw.OPTIONS)
            spans = [raw.Span(options.skip_bytes, max(path.stat().st_size - options.skip_bytes, 0))]
            opener = partial(path.open, "rb")
            return raw.read_stored(opener, spans, str(options.format), options, options.channels)
        if kind in _READERS:
            module, function = _READERS[kind]
            reader = getattr(import_module(f"seaspike.files.{module}"), function)
            recording: Recording = reader(path, options)
            return recording
        arrays = list_arrays(path, kind)
        return geometry.read_arrays("NumPy" if kind == "zip" else kind, arrays, options)


def _read_pipe(opener: raw.Opener, options: FileOptions) -> Recording:
    """Raw samples are read as they come. Any other kind is first copied to a temporary file."""
    if options.format is not None:
        options.allow("raw", *raw.OPTIONS)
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
