"""What API processes and workers say to each other: batches of jobs, and their answers."""

import struct
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from seaspike.errors import SeaspikeError

VERSION = 3
JSON = "json"  # the format of samples that are still {"i": [...], "q": [...]}
_HEADER_LENGTH = struct.Struct("<I")
_ALIGN = 16  # so that samples can be used where they lie
_PADDING = bytes(_ALIGN)

Bytes = bytes | bytearray | memoryview
Task = Literal["process", "detect", "shape", "tracks", "rcs"]


class Layout(NamedTuple):
    """How samples lie in their bytes. ``format`` is a SigMF datatype, a NumPy one, or JSON."""

    format: str
    cells: int | None = None  # a frame's, as the sender states it
    shape: tuple[int, ...] = ()  # of a NumPy array
    fortran_order: bool = False


class Stamp(NamedTuple):
    """What a sender may say about one message."""

    id: str | int | None = None
    time: float | None = None
    azimuth_deg: float | list[float] | None = None
    latitude: float | None = None
    longitude: float | None = None
    heading_deg: float | None = None
    age_s: float = 0.0


class Job(Struct, array_like=True, gc=False):
    """A message, or a question about a stream's tracks, without its samples and settings."""

    task: Task
    layout: Layout = Layout("")
    stamp: Stamp = Stamp()  # for rcs, its id is the track's
    captured: float = 0.0  # in POSIX seconds: the stamp's time, or else the arrival less age_s
    deadline: float | None = None  # after which it is answered expired
    watched: bool = False  # whether anyone wants its preview or video


class Cursor(NamedTuple):
    """A place on a feed. Results count from 1; a feed that starts afresh has a new epoch."""

    epoch: int
    number: int

    def __str__(self) -> str:
        return f"{self.epoch}-{self.number}"

    @classmethod
    def parse(cls, text: bytes) -> "Cursor":
        epoch, number = text.split(b"-")
        return cls(int(epoch), int(number))


class Answer(Struct, array_like=True, gc=False):
    """A job's result, as ``parts.cut`` makes it, or the code and text of an error."""

    result: bytes = b""
    frames: int = 0
    cells: int = 0
    detections: int = 0
    shape: float | None = None
    cursor: Cursor | None = None
    duplicate: bool = False
    error: tuple[str, str] | None = None

    @classmethod
    def refusing(cls, error: SeaspikeError) -> "Answer":
        return cls(error=(error.code, str(error)))


class Retention(NamedTuple):
    """How much of a feed is kept, and for how long a silent stream is."""

    results: int
    size: int
    total_size: int  # of all feeds
    idle_s: int


Processed = tuple[Job, Bytes, bytes]  # a message, its samples and its settings


class Batch(NamedTuple):
    """Consecutive jobs of one stream, with the same settings.

    A busy service thus pays for one trip through the queue, not for one a message.
    """

    ticket: int  # which its answers come back under
    keep: Retention
    settings: bytes  # as JSON
    jobs: list[Job]
    samples: list[Bytes]  # one for each job

    def only(self, chosen: Iterable[int]) -> list[Processed]:
        """The messages that have a 1 in ``chosen``."""
        rows = zip(self.jobs, self.samples, chosen, strict=False)
        return [(job, samples, self.settings) for job, samples, is_chosen in rows if is_chosen]


Reply = tuple[int, list[Answer]]  # a batch's ticket and its answers

encode = msgspec.msgpack.Encoder().encode
decode_reply = msgspec.msgpack.Decoder(Reply).decode
_decode_header = msgspec.msgpack.Decoder(tuple[int, Retention, list[Job], list[int]]).decode


def pack(batch: Batch) -> list[Bytes]:
    """All but the settings, as pieces to be written one after another. Samples are not copied."""
    header = encode((batch.ticket, batch.keep, batch.jobs, [len(s) for s in batch.samples]))
    pieces: list[Bytes] = []
    for piece in _HEADER_LENGTH.pack(len(header)) + header, *batch.samples:
        pieces += piece, _PADDING[: -len(piece) % _ALIGN]
    return list(filter(None, pieces))


def unpack(packed: Bytes, settings: bytes) -> Batch:
    view = memoryview(packed)
    end = _HEADER_LENGTH.size + _HEADER_LENGTH.unpack_from(view)[0]
    ticket, keep, jobs, lengths = _decode_header(view[_HEADER_LENGTH.size : end])
    samples: list[Bytes] = []
    for length in lengths:
        start = end + -end % _ALIGN
        end = start + length
        samples.append(view[start:end])
    return Batch(ticket, keep, settings, jobs, samples)
