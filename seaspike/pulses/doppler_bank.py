"""The bank of Doppler filters: a Hann taper and an FFT over each cell's pulses.

A library FFT follows one cell's pulses, which lie far apart in memory, and alone takes longer
than the whole Doppler stage. Here each butterfly serves a tile of neighbouring cells at once, and
the tile stays in the processor's cache until it has been tested.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.kernels.compiling import Floats, Indices, inner_kernel
from seaspike.kernels.tiles import CACHE_LINE, TILE, prefetch, rough_log, row, set_row
from seaspike.kernels.vectors import evens, load, odds

Samples = NDArray[np.complex64]

LEAST_BINS = 8
LEAST_POWER = 1e-20  # of samples scaled to about 1: under the FFT's rounding, but not zero


class Bank(NamedTuple):
    """Bin k passes k / bins cycles a pulse. A steady echo reads its own power there."""

    taper: Floats  # (pulses,)
    rows: Indices  # (bins,): where each pulse enters the FFT, in bit-reversed order
    twiddles: NDArray[np.complex64]  # (bins / 2,)

    @property
    def bins(self) -> int:
        return len(self.rows)


@lru_cache(maxsize=16)
def filter_bank(pulses: int) -> Bank:
    """Dwells are padded with zeros to a power of two."""
    bins = max(LEAST_BINS, 1 << (pulses - 1).bit_length())
    taper = np.hanning(pulses + 2)[1:-1]
    rows = np.arange(bins).reshape([2] * (bins.bit_length() - 1)).T.flatten()
    twiddles = np.exp(-2j * np.pi * np.arange(bins // 2) / bins)
    return Bank((taper / taper.sum()).astype(float32), rows, twiddles.astype(np.complex64))


@inner_kernel
def log_spectra(
    bank: Bank, dwell: Samples, first: int, offset: complex, gain: float, out: Floats, spare: Floats
) -> None:
    """The log power of each bin, for the tile that starts at cell ``first``.

    The samples are taken as ``gain * (sample - offset)``.
    """
    offset_i, offset_q = float32(offset.real), float32(offset.imag)
    for pulse in range(len(dwell)):
        parts, weight = dwell[pulse].view(float32), float32(bank.taper[pulse] * gain)
        near, far = load(parts, 2 * first, 0), load(parts, 2 * first + TILE, 0)
        set_row(out, bank.rows[pulse], (evens(near, far) - offset_i) * weight)
        set_row(spare, bank.rows[pulse], (odds(near, far) - offset_q) * weight)
    for padding in bank.rows[len(dwell) :]:
        set_row(out, padding, 0)
        set_row(spare, padding, 0)
    _transform(bank, out, spare, dwell, first + TILE)
    for k in range(len(out)):
        real, imag = row(out, k), row(spare, k)
        set_row(out, k, rough_log(real * real + imag * imag + LEAST_POWER))


@inner_kernel
def _transform(bank: Bank, real: Floats, imag: Floats, dwell: Samples, upcoming: int) -> None:
    """Radix-2 decimation in time, in place.

    Meanwhile it fetches the tile at cell ``upcoming``, a cache line for each butterfly: the
    processor cannot foresee reads that are a whole pulse apart.
    """
    bins, half, fetched = len(real), 1, 0
    lines = TILE * 8 // CACHE_LINE
    while half < bins:
        stride = bins // (2 * half)
        for start in range(0, bins, 2 * half):
            for j in range(half):
                for _ in range(2):
                    if fetched < lines * len(dwell):
                        sample = fetched // lines * dwell.shape[1] + upcoming
                        prefetch(dwell, 8 * sample + fetched % lines * CACHE_LINE)
                        fetched += 1
                turn, upper, lower = (
                    bank.twiddles[np.uintp(j * stride)],
                    start + j,
                    start + j + half,
                )
                i, q = row(real, lower), row(imag, lower)
                turned_i, turned_q = i * turn.real - q * turn.imag, i * turn.imag + q * turn.real
                i, q = row(real, upper), row(imag, upper)
                set_row(real, upper, i + turned_i)
                set_row(imag, upper, q + turned_q)
                set_row(real, lower, i - turned_i)
                set_row(imag, lower, q - turned_q)
        half *= 2
