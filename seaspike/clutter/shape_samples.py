"""The powers that a shape is estimated from: no blanked data, no DC offset, a gain near 1."""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.blanking import live_cells
from seaspike.compiled import Floats, inner_kernel, kernel
from seaspike.errors import InputError
from seaspike.frames import Frames

Samples = NDArray[np.complex64]

_PROBES = 1024  # samples that the offset and the gain are measured on
_LOUDEST = float32(1e24)  # 240 dB over the mean amplitude; sums of it stay within float32

NO_CLUTTER = "so there is no clutter to estimate a shape from"


def clutter_power(frames: Frames, *, coherent: bool) -> Floats:
    """The frames' powers, as a flat array. Only ``coherent`` (I/Q) samples can have an offset."""
    samples = _unblanked(frames)
    if not samples.size:
        raise InputError(f"every sample is zero, {NO_CLUTTER}")
    probes, gain, alignment = _probe(samples)
    i = q = 0.0
    # Rayleigh's test, which clutter alone fails once in e^12 times. Removing an offset that is
    # not there would bury the faintest cells, which say the most about a spiky sea.
    if coherent and alignment > 12:
        middle = len(probes) // 2
        i, q = (float(np.partition(x, middle)[middle]) for x in (probes.real, probes.imag))
    power = np.empty(len(samples), float32)
    _fill_power(samples, i, q, gain, power)
    if not (power[0] or power.any()):
        raise InputError(f"every sample is the same, {NO_CLUTTER}")
    return power


@kernel
def _unblanked(frames: Frames) -> Samples:
    """The samples outside blanked runs. Where that is all of them, nothing is copied."""
    width = frames.shape[1]
    live, whole = np.empty(width, np.intp), 0
    while whole < len(frames) and live_cells(frames[whole], live) == width:
        whole += 1
    if whole == len(frames):
        return frames.reshape(-1)
    kept, count = np.empty(frames.size, np.complex64), 0
    for row in range(len(frames)):
        cells, room = live_cells(frames[row], live), kept[count:]
        for j in range(cells):
            room[j] = frames[row, j if cells == width else live[j]]
        count += cells
    return kept[:count]


@kernel
def _probe(samples: Samples) -> tuple[Samples, float, float]:
    """A few samples, the gain that brings their mean amplitude to 1, and how their phases align.

    One comes from each equal stretch, at golden-ratio places so as not to follow a single cell.
    """
    probes = np.empty(min(len(samples), _PROBES), np.complex64)
    stretch = len(samples) / len(probes)
    for k in range(len(probes)):
        probes[k] = samples[int(k * stretch) + (k * 633 % 1024) * int(stretch) // 1024]
    amplitude, alignment = _amplitude_and_alignment(probes.view(float32))
    return probes, min(1 / amplitude, 1e38) if amplitude else 1.0, alignment


@inner_kernel
def _amplitude_and_alignment(pairs: Floats) -> tuple[float, float]:
    """The mean amplitude, and |sum of unit phasors|^2 / count, about 1 when phase is uniform."""
    count = len(pairs) // 2
    total = east = north = 0.0
    for k in range(count):
        i, q = np.float64(pairs[2 * k]), np.float64(pairs[2 * k + 1])
        amplitude = np.sqrt(i * i + q * q)
        total += amplitude
        inverse = 1 / (amplitude + 1e-100)
        east += i * inverse
        north += q * inverse
    return total / count, (east * east + north * north) / count


@kernel
def _fill_power(samples: Samples, i: float, q: float, gain: float, power: Floats) -> None:
    """Fill in the power about the offset (i, q)."""
    pairs = samples.view(float32)
    for k in range(len(power)):
        x = (pairs[2 * k] - float32(i)) * float32(gain)
        y = (pairs[2 * k + 1] - float32(q)) * float32(gain)
        value = x * x + y * y
        power[k] = value if value < _LOUDEST else _LOUDEST
