"""SigMF recordings and archives.

The sigmf library reads the metadata. Samples go through the raw reader, since the library would
rescale them, and hold a compressed archive in memory.
"""

import tarfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from sigmf import SigMFFile

from seaspike.errors import InputError, SettingError
from seaspike.files.options import FileOptions
from seaspike.files.raw import Opener, Span, cells_of, read_stored
from seaspike.files.recording import Recording
from seaspike.plurals import counted
from seaspike.pulses.formats import layout

META, DATA = ".sigmf-meta", ".sigmf-data"

Member = Callable[[str], tuple[Opener, int] | None]  # a file beside the metadata, and its size


def read_recording(path: Path, options: FileOptions) -> Recording:
    """A metadata file and the dataset beside it, given either."""
    options.allow("SigMF", "format", "channel", "gaps")

    def member(name: str) -> tuple[Opener, int] | None:
        file = path.with_name(name)
        if not file.exists():
            file = file.with_suffix(file.suffix.upper())
        return (partial(file.open, "rb"), file.stat().st_size) if file.is_file() else None

    return _read(path.stem, member, options)


def read_archive(path: Path, options: FileOptions) -> Recording:
    """A recording in a tar or zip archive, which may be compressed."""
    options.allow("SigMF", "format", "channel", "gaps", "variable")
    zipped = path.suffix.lower() == ".zip"
    if zipped:
        with zipfile.ZipFile(path) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    else:
        with tarfile.open(path) as tar:
            entries = {entry.name: entry for entry in tar if entry.isfile()}
        sizes = {name: entry.size for name, entry in entries.items()}

    @contextmanager
    def opened(name: str) -> Iterator[Any]:
        if zipped:
            with zipfile.ZipFile(path) as archive, archive.open(name) as stream:
                yield stream
        else:
            with tarfile.open(path) as tar:
                yield tar.extractfile(entries[name])

    def member(name: str) -> tuple[Opener, int] | None:
        name = chosen[0].rpartition(PurePosixPath(chosen[0]).name)[0] + name
        return (partial(opened, name), sizes[name]) if name in sizes else None

    # macOS adds a hidden twin of each file to a tar archive.
    held = [n.removesuffix(META) for n in sizes if n.endswith(META) and "/._" not in f"/{n}"]
    chosen = [name for name in held if options.variable in (None, name, PurePosixPath(name).name)]
    if not held:
        raise InputError(f"the archive holds no {META} file")
    if len(chosen) != 1:
        raise SettingError(f"choose one of the archive's recordings by variable: {', '.join(held)}")
    return _read(PurePosixPath(chosen[0]).name, member, options)


def _read(stem: str, member: Member, options: FileOptions) -> Recording:
    def beside(name: str) -> tuple[Opener, int]:
        if (found := member(name)) is None:
            raise InputError(f"the SigMF recording's file {name} is missing")
        return found

    with beside(stem + META)[0]() as stream, warnings.catch_warnings(action="ignore"):
        metadata = SigMFFile(metadata=stream.read())
    stated = metadata.get_global_field
    if (format := stated("core:datatype")) is None:
        raise InputError("the SigMF metadata has no core:datatype")
    if options.format and layout(options.format) != layout(format):
        raise SettingError(f"format is {options.format}, but the SigMF metadata says {format}")
    channels = int(stated("core:num_channels", 1))
    sample_bytes = layout(format).size * channels
    listed, offset = metadata.get_captures(), stated("core:offset", 0)
    opener, size = beside(stated("core:dataset") or stem + DATA)
    size -= stated("core:trailing_bytes", 0) + sum(c.get("core:header_bytes", 0) for c in listed)
    samples = max(size, 0) // sample_bytes
    for part in (*listed, *metadata.get_annotations()):
        end = part.get("core:sample_start", 0) + part.get("core:sample_count", 0)
        if end - offset > samples:
            raise InputError(f"the SigMF dataset is truncated: {samples} samples, of {end} or more")
    runs = _runs(listed, offset, max(size, 0), sample_bytes)
    spans, remarks = _spans(runs, sample_bytes, options)
    recording = read_stored(opener, spans, format, options, channels)
    return replace(recording, kind="SigMF", remarks=remarks)


class _Run(NamedTuple):
    """Samples with neither a gap nor a header among them."""

    span: Span
    first: int  # its first sample, counted in the dataset
    received: int  # and in the receiver's own stream, from the dataset's first


def _runs(captures: list[dict[str, int]], offset: int, size: int, sample_bytes: int) -> list[_Run]:
    """Each capture follows on from the last, unless its ``core:global_index`` says otherwise."""
    starts = [(0, 0, 0)]  # first sample, header bytes so far, samples missed so far
    origin = None
    for at, capture in enumerate(captures):
        first = max(capture.get("core:sample_start", 0) - offset, 0)
        _, headers, missed = starts[-1]
        if (index := capture.get("core:global_index")) is not None or not at:
            ahead = (first + offset if index is None else index) - first
            origin = ahead if origin is None else origin
            missed = ahead - origin
        start = first if at else 0, headers + capture.get("core:header_bytes", 0), missed
        if start[0] == starts[-1][0]:
            starts[-1] = start
        elif start[1:] != starts[-1][1:]:
            starts.append(start)
    edges = pairwise([*(first * sample_bytes for first, _, _ in starts), size])
    return [
        _Run(Span(begin + headers, end - begin), first, first + missed)
        for (first, headers, missed), (begin, end) in zip(starts, edges, strict=True)
        if end > begin or not first
    ]


def _spans(
    runs: list[_Run], sample_bytes: int, options: FileOptions
) -> tuple[list[Span], tuple[str, ...]]:
    """Where the whole frames lie, and a remark on any that a gap broke."""
    cells = cells_of(options)
    frame_bytes = cells * sample_bytes
    broken = [run for run in runs if run.received % cells or run.first % cells]
    gated = all(run.span.length == frame_bytes for run in runs)  # a capture for each pulse
    if options.gaps == "between" or not broken or (gated and options.gaps is None):
        return [run.span for run in runs], ()
    if all(run.received == run.first for run in runs):
        raise InputError(f"the SigMF dataset has a header within a frame, at {broken[0].first}")
    if options.gaps is None:
        raise SettingError(
            f"the SigMF capture at sample {broken[0].first} has core:global_index "
            f"{broken[0].received} from the first, which breaks a frame of {cells} cells: set "
            "gaps to lost if samples were lost there, or to between if each capture starts a frame"
        )
    spans = []
    for (start, length), _, received in runs:
        skipped = -received % cells * sample_bytes
        if (whole := (length - skipped) // frame_bytes * frame_bytes) > 0:
            spans.append(Span(start + skipped, whole))
    if not spans:
        raise InputError(f"no SigMF capture holds a whole frame of {cells} cells")
    left = (sum(run.span.length for run in runs) - sum(s.length for s in spans)) // sample_bytes
    return spans, (f"Left out: {counted(left, 'sample')} of frames that are not whole",)
