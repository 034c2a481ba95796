"""Jobs and replies, and their form as bytes.

A parcel holds several, so that a busy service pays for one trip through the queue, not many.
It is a version, the length of a JSON header, the header, and then two blobs for each item.
"""

import struct
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import orjson

VERSION = 2
TEXT = "text"  # JSON numbers with commas between them: every I, and then every Q
_PREFIX = struct.Struct("<II")
_ALIGN = 16  # so that samples can be used where they lie
_PADDING = bytes(_ALIGN)

Bytes = bytes | bytearray | memoryview


class Layout(NamedTuple):
    """How samples lie in their bytes. ``format`` is a SigMF datatype, a NumPy one, or TEXT."""

    format: str
    frames: int
    cells: int
    fortran_order: bool = False


class Job(NamedTuple):
    """Everything that a worker needs, so that any worker can take it."""

    samples: Bytes
    recalled: Bytes  # from the stream's memory
    layout: Layout
    task: Literal["step", "detect", "shape"]
    settings: str  # as JSON
    time: float | None = None
    azimuth_deg: float | None = None
    preview: bool = False


class Reply(NamedTuple):
    """A job's outcome: a result, or the code and text of an error.

    ``result`` is JSON cut into lines (see ``render``), so that a feed can leave parts of it out
    without parsing it.
    """

    result: Bytes = b""
    update: Bytes = b""  # for the stream's memory
    detections: int = 0
    shape: float | None = None
    error: tuple[str, str] | None = None


PARTS = ("detections", "plots", "preview")
_LABELS = [(name, b',"%b":' % name.encode()) for name in PARTS]


def cut(fields: dict[str, Any]) -> bytes:
    """A result's members: a line of those that are always sent, then a line for each part."""
    parts = []
    for name, label in _LABELS:
        parts.append(label + orjson.dumps(fields.pop(name)) if name in fields else b"")
    return b"\n".join([orjson.dumps(fields)[1:-1], *parts])


def render(result: bytes, extra: bytes = b"", include: Sequence[int] = (0, 1)) -> bytes:
    """The JSON object of a cut result, with ``extra`` members and the PARTS at those indices."""
    lines = result.split(b"\n")
    pieces = [b"{", lines[0], extra]
    for index in include:
        pieces.append(lines[index + 1])
    pieces.append(b"}")
    return b"".join(pieces)


def pack(items: Sequence[Job] | Sequence[Reply]) -> list[Bytes]:
    """A parcel, as pieces to be written one after another. Samples are not copied."""
    rows = []
    blobs: list[Bytes] = []
    for first, second, *rest in items:
        rows.append((len(first), len(second), *rest))
        blobs += first, _PADDING[: -len(first) % _ALIGN], second, _PADDING[: -len(second) % _ALIGN]
    header = orjson.dumps(rows, default=tuple)
    header = _PREFIX.pack(VERSION, len(header)) + header
    return [header + _PADDING[: -len(header) % _ALIGN], *filter(None, blobs)]


def _unpack(parcel: Bytes) -> list[list[Any]]:
    version, length = _PREFIX.unpack_from(parcel)
    if version != VERSION:
        raise ValueError(f"a parcel of version {version}, where {VERSION} was expected")
    view, end = memoryview(parcel), _PREFIX.size + length
    rows: list[list[Any]] = orjson.loads(view[_PREFIX.size : end])
    for row in rows:
        for index in (0, 1):
            start = end + -end % _ALIGN
            end = start + row[index]
            row[index] = view[start:end]
    return rows


def unpack_jobs(parcel: Bytes) -> list[Job]:
    return [Job(row[0], row[1], Layout(*row[2]), *row[3:]) for row in _unpack(parcel)]


def unpack_replies(parcel: Bytes) -> list[Reply]:
    return [Reply(*row) for row in _unpack(parcel)]
