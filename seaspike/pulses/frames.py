"""Checking samples, and bringing them to the one form that the kernels take."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import InputError, SampleError, SettingError
from seaspike.kernels.compiling import Floats, read_only
from seaspike.kernels.finite import all_finite
from seaspike.settings import Values

Frames = NDArray[np.complex64]

FAINTEST = 1e-36  # that a message's largest amplitude may be, unless it is 0

_COMPLEX64 = np.dtype(np.complex64)


def as_block(iq: ArrayLike) -> NDArray[Any]:
    """View numbers as (frames, cells), without a copy. A column is one frame.

    Masked cells become zeros, in a copy.
    """
    try:
        block = np.asarray(iq)
    except ValueError:
        raise InputError("the frames differ in length") from None
    if block is not iq and np.ma.is_masked(iq):
        block = np.ma.filled(iq, 0)
    if block.dtype.kind not in "iufc":
        raise InputError(f"samples must be numbers, not {block.dtype}")
    if block.ndim not in (1, 2):
        raise InputError(f"samples must be (cells,) or (frames, cells), not {block.shape}")
    if not block.size:
        raise InputError(f"there are no samples: the array is empty, with shape {block.shape}")
    return block[None] if block.ndim == 1 else block.T if block.shape[1] == 1 else block


def masked_cells(iq: ArrayLike) -> NDArray[np.bool_] | None:
    """Which cells of ``as_block(iq)`` were masked, if any."""
    if type(iq) is np.ndarray or not np.ma.is_masked(iq):
        return None
    return as_block(np.ma.getmaskarray(np.ma.asarray(iq)).view(np.uint8)).view(np.bool_)


def as_frames(iq: ArrayLike, values: Values | None = None) -> Frames:
    """Read-only, C-ordered complex64 (frames, cells), with every sample finite."""
    block = as_block(iq)
    frames = convert(block, values)
    if not all_finite(frames):
        raise bad_sample(block, values)
    return frames


def convert(block: NDArray[Any], values: Values | None) -> Frames:
    """``as_frames`` without the search for bad samples, which become NaN or infinite."""
    if block.dtype != _COMPLEX64 or not ((flags := block.flags).c_contiguous and flags.aligned):
        with np.errstate(all="ignore"):
            if block.dtype.kind != "c":
                block = to_amplitude(block, values) * made_up_phases(block.shape[1])
            block = np.require(block, np.complex64, ["C", "ALIGNED"])
    return read_only(block)


def bad_sample(block: NDArray[Any], values: Values | None, first_frame: int = 0) -> InputError:
    """The error that names the first sample which cannot be used."""
    for frame, row in enumerate(block):
        for cell in np.flatnonzero(~np.isfinite(convert(row[None], values)[0])):
            if not np.isfinite(row[cell]):
                fault = "samples must be finite"
            elif row[cell].real < 0 and values in ("power", "amplitude", "thresholded"):
                fault = f"{values} cannot be negative"
            else:
                fault = "that is beyond the range of single precision"
            return SampleError(first_frame + frame, f"cell {cell} is {row[cell]}: {fault}")
    return InputError("the samples span more than 300 dB; check their format and byte order")


def check_not_faint(amplitudes: Floats) -> None:
    """Integers that are read as floats come out too small to work with."""
    if 0 < amplitudes.max() < FAINTEST:
        raise InputError(f"every sample is under {FAINTEST}; check their format and byte order")


def to_amplitude(block: NDArray[Any], values: Values | None) -> Floats:
    """The amplitudes of real samples, as a new array. Those that cannot be are not finite."""
    if values is None:
        raise SettingError(
            "these samples are real, not I/Q: set values to power, amplitude, db, log or "
            "thresholded, whichever they hold"
        )
    real = np.asarray(block, np.promote_types(block.dtype, np.float32))
    with np.errstate(all="ignore"):
        if values == "db":
            real = np.exp(real * real.dtype.type(np.log(10) / 20) + 0 * real)  # -inf gives NaN
        elif values == "power":
            real = np.sqrt(real)
        elif values != "log" and block.dtype.kind != "u":
            real = np.where(real < 0, np.nan, real)
        return real.astype(np.float32, order="C", copy=np.may_share_memory(real, block))


@lru_cache(maxsize=4)
def made_up_phases(cells: int) -> Frames:
    """Clutter's phase is uniform, so a made-up one lets real values share the I/Q calibration.

    The far half mirrors the near half, so that a reversed frame gives reversed detections.
    """
    angles = np.random.default_rng(0).uniform(0, np.pi, cells)
    return convert(np.exp(2j * (angles - angles[::-1]))[None], None)
