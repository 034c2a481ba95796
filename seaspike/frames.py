"""Checking samples, and bringing them to the one form that the kernels take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import InputError, SettingError
from seaspike.settings import Values

Frames = NDArray[np.complex64]


def as_block(iq: ArrayLike) -> NDArray[Any]:
    """View numbers as (frames, cells), without a copy. A column is one frame."""
    block = np.asarray(iq)
    if block.dtype.kind not in "iufc" or block.ndim not in (1, 2) or not block.size:
        raise InputError(f"samples must be (cells,) or (frames, cells), not {block.shape}")
    return block.reshape(1, -1) if block.ndim == 1 or block.shape[1] == 1 else block


def as_frames(iq: ArrayLike, values: Values | None = None) -> Frames:
    """C-ordered complex64 (frames, cells), with every sample finite."""
    block = as_block(iq)
    if block.dtype.kind != "c":
        if values is None:
            raise SettingError("real-valued samples need values: power, amplitude or db")
        block = block.astype(np.float64)
        block = {"power": np.sqrt, "amplitude": np.abs, "db": lambda x: 10 ** (x / 20)}[values](
            block
        )
    if not np.isfinite(block).all():
        frame, cell = np.argwhere(~np.isfinite(block))[0]
        raise InputError(f"frame {frame}, cell {cell} is not a finite number")
    return np.ascontiguousarray(block, np.complex64)
