"""The powers that a shape is estimated from: no blanked data, no DC offset, a gain near 1."""

import numpy as np
from numpy.typing import NDArray

from seaspike.compiled import kernel, vector_kernel
from seaspike.errors import InputError

BLANK_RUN = 16
_PROBES = 1024  # samples that the offset and the gain are measured on
_LOUDEST = 1e24  # 240 dB over the mean amplitude; sums of it stay within float32

Samples = NDArray[np.complex64]


def clutter_power(samples: Samples, *, coherent: bool) -> NDArray[np.float32]:
    """Powers of a flat array of samples. Only ``coherent`` (I/Q) samples can have an offset."""
    samples = _unblanked(samples)
    if not samples.size:
        raise InputError("every sample is zero, so there is no clutter to estimate a shape from")
    probes = _probes(samples)
    amplitude, alignment = _amplitude_and_alignment(probes.view(np.float32))
    i = q = 0.0
    # Rayleigh's test, which clutter alone fails once in e^12 times. Removing an offset that is
    # not there would bury the faintest cells, which say the most about a spiky sea.
    if coherent and alignment > 12:
        middle = len(probes) // 2
        i, q = (float(np.partition(x, middle)[middle]) for x in (probes.real, probes.imag))
    power = np.empty(len(samples), np.float32)
    if not _fill_power(samples.view(np.float32), i, q, 1 / (amplitude or 1.0), power):
        raise InputError(
            "every sample is the same, so there is no clutter to estimate a shape from"
        )
    return power


@kernel
def _unblanked(samples: Samples) -> Samples:
    """Drop runs of BLANK_RUN zeros or more. With none, nothing is copied."""
    size = len(samples)
    kept, count, copied, at = samples, 0, 0, 0
    while at < size:
        if samples[at] == 0:
            start = at
            while start and samples[start - 1] == 0:
                start -= 1
            while at < size and samples[at] == 0:
                at += 1
            if at - start >= BLANK_RUN:
                if not copied:
                    kept = np.empty_like(samples)
                count, copied = _append(kept, count, samples[copied:start]), at
        at += BLANK_RUN  # no run can hide between two such looks
    return kept[: _append(kept, count, samples[copied:])] if copied else samples


@kernel
def _append(kept: Samples, count: int, more: Samples) -> int:
    room = kept[count:]
    for k in range(len(more)):
        room[k] = more[k]
    return count + len(more)


@kernel
def _probes(samples: Samples) -> Samples:
    """One sample from each equal stretch, at golden-ratio places so as not to follow one cell."""
    probes = np.empty(min(len(samples), _PROBES), np.complex64)
    stretch = len(samples) // len(probes)
    for k in range(len(probes)):
        probes[k] = samples[k * len(samples) // len(probes) + (k * 633 % 1024) * stretch // 1024]
    return probes


@vector_kernel
def _amplitude_and_alignment(pairs: NDArray[np.float32]) -> tuple[float, float]:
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


@vector_kernel
def _fill_power(
    pairs: NDArray[np.float32], i: float, q: float, gain: float, power: NDArray[np.float32]
) -> int:
    """Fill in the power about the offset (i, q), and count the cells where it is above zero."""
    live = 0
    for k in range(len(power)):
        x, y = (pairs[2 * k] - i) * gain, (pairs[2 * k + 1] - q) * gain
        value = x * x + y * y
        power[k] = value if value < _LOUDEST else _LOUDEST
        live += value > 0
    return live
