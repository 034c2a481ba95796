"""Turning what a sender hands over into what goes on the wire."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seaspike.errors import InputError

Samples = ArrayLike | bytes | bytearray | memoryview

_FORMATS = {"<c8": "cf32_le", "<c16": "cf64_le", "<f4": "rf32_le", "<f8": "rf64_le"}


@dataclass(frozen=True)
class Message:
    """A frame or a block, with its own ``id`` and its first frame's ``time`` and azimuth.

    ``time`` is a datetime or POSIX seconds.
    """

    iq: Samples
    _: KW_ONLY
    id: str | None = None
    time: datetime | float | None = None
    azimuth_deg: float | None = None


class Packet(NamedTuple):
    """A message as it is sent. It shares no memory with the sender's buffer."""

    samples: bytes
    layout: Mapping[str, Any]  # format and cells; empty for raw bytes, whose sender gives them
    header: dict[str, Any]


def pack(message: Message | Samples, default_id: str) -> Packet:
    """Copy samples, without rounding them, into a packet."""
    if not isinstance(message, Message):
        return Packet(*_encode(message), {"id": default_id})
    header: dict[str, Any] = {"id": default_id if message.id is None else str(message.id)}
    if (time := message.time) is not None:
        header["time"] = _format(time)
    if message.azimuth_deg is not None:
        azimuth_deg = float(message.azimuth_deg)  # JSON would turn a NaN into "not given"
        header["azimuth_deg"] = azimuth_deg if isfinite(azimuth_deg) else str(azimuth_deg)
    return Packet(*_encode(message.iq), header)


def _format(time: datetime | float) -> str:
    if isinstance(time, datetime):
        return time.astimezone(UTC).isoformat()
    try:
        return datetime.fromtimestamp(float(time), UTC).isoformat()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"time must be a datetime or POSIX seconds, not {time!r}") from None


def _encode(iq: Samples) -> tuple[bytes, dict[str, Any]]:
    if isinstance(iq, bytes | bytearray | memoryview):
        return bytes(iq), {}
    try:
        block = np.asarray(iq)
    except ValueError:
        raise InputError("the frames of one message must be of one length") from None
    if block.dtype.kind not in "iufc" or block.ndim not in (1, 2) or not block.size:
        raise InputError(
            f"samples must be numbers, (cells,) or (frames, cells), not {block.dtype} {block.shape}"
        )
    if block.dtype.str not in _FORMATS:
        block = block.astype("<c16" if block.dtype.kind == "c" else "<f8")
    cells = block.size if block.shape[-1] == 1 else block.shape[-1]  # a column is one frame
    return block.tobytes(), {"format": _FORMATS[block.dtype.str], "cells": cells}
