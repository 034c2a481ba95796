"""Jobs and replies, and their form as bytes.

A parcel holds several, so that a busy service pays for one trip through the queue, not many.
It is a version, the length of a JSON header, the header, and then two blobs for each item.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import orjson

VERSION = 1
TEXT = "text"  # JSON numbers with commas between them: every I, and then every Q
_PREFIX = struct.Struct("<II")
_ALIGN = 16  # so that samples can be used where they lie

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


def cut(fields: dict[str, Any]) -> bytes:
    """A result's members: a line of those that are always sent, then a line for each part."""
    parts = [
        b',"%b":%b' % (name.encode(), orjson.dumps(fields.pop(name))) if name in fields else b""
        for name in PARTS
    ]
    return b"\n".join([orjson.dumps(fields)[1:-1], *parts])


def render(result: bytes, extra: bytes = b"", include: Sequence[int] = (0, 1)) -> bytes:
    """The JSON object of a cut result, with ``extra`` members and the PARTS at those indices."""
    always, *parts = result.split(b"\n")
    return b"".join([b"{", always, extra, *[parts[index] for index in include], b"}"])


def pack(items: Sequence[Job] | Sequence[Reply]) -> list[Bytes]:
    """A parcel, as pieces to be written one after another. Samples are not copied."""
    rows = [(len(item[0]), len(item[1]), *item[2:]) for item in items]
    header = orjson.dumps(rows, default=tuple)
    pieces: list[Bytes] = []
    for blob in [_PREFIX.pack(VERSION, len(header)) + header, *(b for i in items for b in i[:2])]:
        if blob:
            pieces.append(blob)
        if padding := -len(blob) % _ALIGN:
            pieces.append(bytes(padding))
    return pieces


def _unpack(parcel: Bytes) -> Iterator[list[Any]]:
    version, length = _PREFIX.unpack_from(parcel)
    if version != VERSION:
        raise ValueError(f"a parcel of version {version}, where {VERSION} was expected")
    view, end = memoryview(parcel), _PREFIX.size + length
    for row in orjson.loads(view[_PREFIX.size : end]):
        for index in (0, 1):
            start = end + -end % _ALIGN
            end = start + row[index]
            row[index] = view[start:end]
        yield row


def unpack_jobs(parcel: Bytes) -> list[Job]:
    return [Job(row[0], row[1], Layout(*row[2]), *row[3:]) for row in _unpack(parcel)]


def unpack_replies(parcel: Bytes) -> list[Reply]:
    return [Reply(*row) for row in _unpack(parcel)]
