"""The powers that a shape is estimated from: no blanked data, no DC offset, a gain near 1."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.errors import InputError
from seaspike.kernels.compiling import Floats, inner_kernel, kernel
from seaspike.kernels.finite import is_finite
from seaspike.pulses.blanking import blank_zeros
from seaspike.pulses.frames import Frames, bad_sample, convert
from seaspike.settings import Values

Samples = NDArray[np.complex64]

_PIECE_CELLS = 2**21
_PROBES = 1024  # samples that the offset and the gain are measured on
_LOUDEST = float32(1e24)  # 240 dB over a typical cell; sums of it stay within float32

NO_CLUTTER = "so there is no clutter to estimate a shape from"


def clutter_power(block: NDArray[Any], values: Values | None = None) -> Floats:
    """The powers of (frames, cells) samples, as a flat array.

    A long input is gone through twice, a piece at a time, so that only its powers are held.
    """
    if block.size <= _PIECE_CELLS:
        samples = _samples(block, block, values)
        pieces: Iterable[Samples] = (samples,)
    else:
        probed, in_place = [np.empty(0, np.complex64)], 0
        for piece in _pieces(block, values):
            probed.append(_probe(piece, 0.0, 0.0)[0])
            in_place += len(piece) * np.may_share_memory(piece, block)
        samples = np.concatenate(probed)
        # Where no piece had to be converted or cut, there is nothing to do to them again.
        ready = in_place == block.size and block.flags.c_contiguous
        pieces = (convert(block, values).ravel(),) if ready else _pieces(block, values)
    offset_and_gain = _offset_and_gain(samples, coherent=block.dtype.kind == "c")
    power, count = np.empty(block.size, float32), 0
    for piece in pieces:
        _fill_power(piece, *offset_and_gain, power[count : count + len(piece)])
        count += len(piece)
    return power[:count]


def _pieces(block: NDArray[Any], values: Values | None) -> Iterator[Samples]:
    """The samples outside blanked runs, from pieces that have any."""
    frames, cells = block.shape
    rows = max(_PIECE_CELLS // cells, 1)
    for row, cell in product(range(0, frames, rows), range(0, cells, _PIECE_CELLS)):
        piece = block[row : row + rows, cell : cell + _PIECE_CELLS]
        if (samples := _samples(piece, block, values)).size:
            yield samples


def _samples(piece: NDArray[Any], block: NDArray[Any], values: Values | None) -> Samples:
    """Those of one piece of the block. An error gives a sample's place in the block."""
    samples, finite = _unblanked(convert(piece, values))
    if not finite:
        raise bad_sample(block, values)
    return samples


def _offset_and_gain(samples: Samples, *, coherent: bool) -> tuple[float, float, float]:
    """The offset's I and Q, and the gain. Only ``coherent`` (I/Q) samples can have an offset."""
    if not samples.size:
        raise InputError(f"every sample is zero, {NO_CLUTTER}")
    if samples[0] == samples[len(samples) // 2] and (samples == samples[0]).all():
        raise InputError(f"every sample is the same, {NO_CLUTTER}")
    i = q = 0.0
    probes, gain, alignment = _probe(samples, i, q)
    # Rayleigh's test, which clutter alone fails once in e^12 times. Removing an offset that is
    # not there would bury the faintest cells, which say the most about a spiky sea.
    if coherent and alignment > 12:
        middle = len(probes) // 2
        i, q = (float(np.partition(x, middle)[middle]) for x in (probes.real, probes.imag))
        _, gain, _ = _probe(probes, i, q)
    return i, q, gain


@kernel
def _unblanked(frames: Frames) -> tuple[Samples, bool]:
    """The samples outside blanked runs, uncopied if that is all, and whether they are finite."""
    marks, whole = np.zeros(frames.shape[1], float32), 0
    # Both questions are put to a row while it is in the cache.
    while whole < len(frames) and not blank_zeros(frames[whole], marks):
        if not is_finite(frames[whole].view(float32)):
            break
        whole += 1
    if whole == len(frames):
        return frames.reshape(-1), True
    kept, count = np.empty(frames.size, np.complex64), 0
    for row in range(len(frames)):
        marks[:] = 0
        blank_zeros(frames[row], marks)
        for cell in range(len(marks)):
            kept[count] = frames[row, cell]
            count += marks[cell] == 0
    return kept[:count], is_finite(kept[:count].view(float32))


@kernel
def _probe(samples: Samples, i: float, q: float) -> tuple[Samples, float, float]:
    """A few samples, a gain that brings them near 1, and how well their phases align.

    Both are measured about the offset (i, q). One sample comes from each equal stretch, at
    golden-ratio places so as not to follow a single cell.
    """
    probes = np.empty(min(len(samples), _PROBES), np.complex64)
    stretch = len(samples) / len(probes)
    for k in range(len(probes)):
        probes[k] = samples[int(k * stretch) + (k * 633 % 1024) * int(stretch) // 1024]
    amplitudes = np.empty(len(probes))
    alignment = _measure(probes.view(float32), i, q, amplitudes)
    # The mean of those under the mean, so that one huge cell cannot make the rest underflow.
    mean = _mean_below(amplitudes, np.inf)
    typical = _mean_below(amplitudes, mean) or mean or 1.0
    return probes, min(1 / typical, 1e38), alignment


@inner_kernel
def _measure(pairs: Floats, i: float, q: float, amplitudes: NDArray[np.float64]) -> float:
    """Fill in amplitudes; return |sum of unit phasors|^2 / count, about 1 if phase is uniform."""
    east = north = 0.0
    for k in range(len(amplitudes)):
        x, y = pairs[2 * k] - i, pairs[2 * k + 1] - q
        amplitudes[k] = np.sqrt(x * x + y * y)
        inverse = 1 / (amplitudes[k] + 1e-100)
        east += x * inverse
        north += y * inverse
    return (east * east + north * north) / len(amplitudes)


@inner_kernel
def _mean_below(amplitudes: NDArray[np.float64], limit: float) -> float:
    total = count = 0.0
    for k in range(len(amplitudes)):
        total += amplitudes[k] if amplitudes[k] < limit else 0.0
        count += 1.0 if amplitudes[k] < limit else 0.0
    return total / max(count, 1.0)


@kernel
def _fill_power(samples: Samples, i: float, q: float, gain: float, power: Floats) -> None:
    """Fill in the power about the offset (i, q)."""
    pairs = samples.view(float32)
    for k in range(len(power)):
        x = (pairs[2 * k] - float32(i)) * float32(gain)
        y = (pairs[2 * k + 1] - float32(q)) * float32(gain)
        value = x * x + y * y
        power[k] = value if value < _LOUDEST else _LOUDEST
