"""From a job's bytes to the library's arguments: its settings, and its samples as an array."""

import math
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError
from seaspike.pulses import formats
from seaspike.rcs.catalogue import served_file
from seaspike_workers.jobs import JSON, Bytes, Layout


class _Samples(msgspec.Struct):
    i: msgspec.Raw
    q: msgspec.Raw


_read_samples = msgspec.json.Decoder(_Samples).decode
_read_frames = msgspec.json.Decoder(list[msgspec.Raw]).decode
_read_frame = msgspec.json.Decoder(list[float]).decode


@lru_cache(maxsize=16)
def as_keywords(settings: bytes, models: Path | None) -> dict[str, Any]:
    """A sender names its RCS model; only the name of one that is served leads to a file."""
    given: dict[str, Any] = msgspec.json.decode(settings)
    if "rcs_model" in given:
        given["rcs_model"] = served_file(models, given["rcs_model"])
    return given


def as_array(data: Bytes, layout: Layout) -> NDArray[Any]:
    """As (frames, cells). Raw and NumPy samples are not copied."""
    format, cells, shape, fortran_order = layout
    if format == JSON:
        return _as_frames(_from_json(data), cells)
    if not shape:
        return formats.decode(data, format, cells or 0)
    array = np.frombuffer(data, format).reshape(shape, order="F" if fortran_order else "C")
    return _as_frames(array, cells)


def _as_frames(array: NDArray[Any], stated_cells: int | None) -> NDArray[Any]:
    """A column is one frame, as in the library. ``cells`` cuts a flat array into frames."""
    shape, size = array.shape, math.prod(array.shape)
    if len(shape) not in (1, 2) or not size:
        raise InputError(f"samples must be (cells,) or (frames, cells), not {shape!s:.80}")
    cells = (stated_cells or size) if size in shape else shape[1]
    if size % cells or stated_cells not in (None, cells):
        raise InputError(f"cells is {stated_cells}, which does not fit samples shaped {shape}")
    return array.reshape(-1, cells)


def _from_json(text: Bytes) -> NDArray[np.complex128]:
    given = _read_samples(text)
    i, q = _numbers("i", given.i), _numbers("q", given.q)
    if i.shape != q.shape:
        raise InputError(f"i has the shape {i.shape}, but q has {q.shape}")
    iq = np.empty(i.shape, np.complex128)
    iq.real, iq.imag = i, q
    return iq


def _numbers(name: str, text: msgspec.Raw) -> NDArray[np.float64]:
    """A list of numbers, or of lists of them. Python's numbers are large, so a frame at a time."""
    nested = bytes(text)[1:].lstrip().startswith(b"[")
    frames: list[NDArray[np.float64]] = []
    try:
        for frame in _read_frames(text) if nested else [text]:
            frames.append(np.fromiter(_read_frame(frame), np.float64))
        return np.stack(frames) if nested else frames[0]
    except (msgspec.DecodeError, ValueError) as error:
        _, located, index = str(error).rpartition(" - at `$[")
        if located:
            cell = index.removesuffix("]`")
            fault = f"{name}: frame {len(frames)}, cell {cell} is not a finite number"
        else:
            fault = f"{name} must be a list of numbers, or of equally long lists of them"
        raise InputError(fault) from None
