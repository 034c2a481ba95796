"""Turning what a sender hands over into what goes on the wire."""

import time as clock
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seaspike.errors import InputError

Samples = ArrayLike | bytes | bytearray | memoryview

_SIGMF_NAMES = {
    **{"<c8": "cf32_le", "<c16": "cf64_le", "<f4": "rf32_le", "<f8": "rf64_le"},
    **{"|u1": "ru8", "|i1": "ri8", "<u2": "ru16_le", "<i2": "ri16_le"},
}
_FORMATS = {np.dtype(dtype): name for dtype, name in _SIGMF_NAMES.items()}
_NO_POWER_DB = -1000


@dataclass(frozen=True)
class Message:
    """A frame or a block, with its own ``id``, and when and where its first frame was captured.

    ``time`` is a datetime or POSIX seconds. ``azimuth_deg`` may also be given for every frame.
    """

    iq: Samples
    _: KW_ONLY
    id: str | None = None
    time: datetime | float | None = None
    azimuth_deg: ArrayLike | None = None
    latitude: float | None = None
    longitude: float | None = None
    heading_deg: float | None = None


class Packet(NamedTuple):
    """A message as it is sent. It shares no memory with the sender's buffer."""

    samples: bytes | memoryview
    layout: Mapping[str, Any]  # format and cells; empty for raw bytes, whose sender gives them
    header: dict[str, Any]
    captured: float  # in POSIX seconds: its time, or else when it was handed over


def pack(message: Message | Samples, default_id: str, values: str | None = None) -> Packet:
    """Copy samples, without rounding them, into a packet. ``values`` is the setting."""
    if not isinstance(message, Message):
        return Packet(*_encode(message, values), {"id": default_id}, clock.time())
    header: dict[str, Any] = {"id": default_id if message.id is None else str(message.id)}
    captured = clock.time()
    if message.time is not None:
        moment = _in_utc(message.time)
        header["time"], captured = moment.isoformat(), moment.timestamp()
    for name in "azimuth_deg", "latitude", "longitude", "heading_deg":
        if (given := getattr(message, name)) is not None:
            numbers = np.asarray(given, float)
            # JSON would turn a NaN into "not given".
            header[name] = (numbers if np.isfinite(numbers).all() else numbers.astype(str)).tolist()
    return Packet(*_encode(message.iq, values), header, captured)


def _in_utc(time: datetime | float) -> datetime:
    if isinstance(time, datetime):
        return time.astimezone(UTC)
    try:
        return datetime.fromtimestamp(float(time), UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"time must be a datetime or POSIX seconds, not {time!r}") from None


def _encode(iq: Samples, values: str | None) -> tuple[bytes | memoryview, dict[str, Any]]:
    if isinstance(iq, (bytes, bytearray, memoryview)):
        return bytes(iq), {}
    if isinstance(iq, np.ma.MaskedArray):  # masked cells go as blanked ones
        blank = np.float32(_NO_POWER_DB) if values == "db" else 0
        iq = np.where(iq.mask, blank, iq.data) if iq.mask.any() else iq.data
    try:
        block = np.array(iq, order="C")
    except ValueError:
        raise InputError("the frames of one message must be of one length") from None
    if block.dtype.kind not in "iufc" or block.ndim not in (1, 2) or not block.size:
        raise InputError(
            f"samples must be numbers, (cells,) or (frames, cells), not {block.dtype} {block.shape}"
        )
    if block.dtype not in _FORMATS:
        block = block.astype("<c16" if block.dtype.kind == "c" else "<f8")
    cells = block.size if block.shape[-1] == 1 else block.shape[-1]  # a column is one frame
    samples = block.reshape(-1).view(np.uint8).data
    return samples, {"format": _FORMATS[block.dtype], "cells": cells}
