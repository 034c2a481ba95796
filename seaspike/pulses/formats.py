"""Interleaved samples, as radios write them, named by their SigMF datatype."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SettingError


class Layout(NamedTuple):
    """How a datatype stores one sample: ``parts`` numbers, each a ``number``."""

    number: np.dtype[Any]
    parts: int

    @property
    def size(self) -> int:
        """Bytes a sample."""
        return self.parts * self.number.itemsize


FORMATS = {
    f"{field}{kind}{bits}{ending}": Layout(np.dtype(f"{order}{kind}{bits // 8}"), parts)
    for field, parts in (("c", 2), ("r", 1))
    for kind, widths in (("f", (32, 64)), ("i", (8, 16, 32)), ("u", (8, 16, 32)))
    for bits in widths
    for ending, order in ((("", "|"),) if bits == 8 else (("_le", "<"), ("_be", ">")))
}


@lru_cache(maxsize=64)
def layout(format: str) -> Layout:
    """Look a datatype up, in any letter case. One of 8 bits may carry a byte order too."""
    name = format.lower().replace("8_le", "8").replace("8_be", "8")
    if name not in FORMATS:
        raise SettingError(
            f"format {format!r:.40} is not a SigMF datatype: give c (I/Q) or r (real), then f32, "
            "f64, i32, i16, u32 or u16 with _le or _be, or i8 or u8; as in cf32_le, ci16_le or cu8"
        )
    return FORMATS[name]


def count_frames(nbytes: int, format: str, cells: int) -> int:
    """How many frames that many bytes hold. Anything but a whole number of them is refused."""
    size = layout(format).size
    if cells < 1:
        raise SettingError(f"cells must be at least 1, not {cells}")
    if not nbytes:
        raise InputError("there are no samples: 0 bytes")
    if nbytes % size:
        raise InputError(
            f"{nbytes} bytes is not a whole number of {format} samples, of {size} bytes each"
        )
    frames, left = divmod(nbytes // size, cells)
    if left:
        raise InputError(
            f"{nbytes // size} samples ({nbytes} bytes of {format}) is not a whole number of "
            f"frames of {cells} cells: {left} left over"
        )
    return frames


def decode(buffer: bytes | bytearray | memoryview, format: str, cells: int) -> NDArray[Any]:
    """Read bytes as (frames, cells). Floats and video in native byte order are not copied.

    Integers keep their counts. Unsigned I/Q is centred on zero; unsigned real values are not,
    since they are powers, amplitudes or decibels, which start from zero.
    """
    frames = count_frames(memoryview(buffer).nbytes, format, cells)
    number, parts = layout(format)
    numbers = np.frombuffer(buffer, number)
    return (to_complex(numbers) if parts == 2 else to_real(numbers)).reshape(frames, cells)


def to_real(numbers: NDArray[Any]) -> NDArray[Any]:
    """``to_float``, except that counts of 8 and 16 bits stay integers, as video is worked."""
    if numbers.dtype.kind in "iu" and numbers.itemsize <= 2:
        return np.ascontiguousarray(numbers, numbers.dtype.newbyteorder("="))
    return to_float(numbers)


def to_float(numbers: NDArray[Any]) -> NDArray[Any]:
    """The narrowest native floats that hold the numbers, C-ordered; no copy if they are that."""
    return np.ascontiguousarray(numbers, np.promote_types(numbers.dtype, np.float32))


def to_complex(numbers: NDArray[Any]) -> NDArray[Any]:
    """Join the I, Q, I, Q, ... of the last axis. Unsigned counts are centred on mid-scale."""
    floats = to_float(numbers)
    if numbers.dtype.kind == "u":
        floats -= (256**numbers.itemsize - 1) / 2
    return floats.view(np.promote_types(floats.dtype, np.complex64))
