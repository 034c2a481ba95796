"""Blanked data: runs left by lost packets or a muted receiver, and frames that are stuck."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import Floats, inner_kernel

BLANK_RUN = 16
_UNSIGNED = 0x7FFFFFFF7FFFFFFF  # I and Q at once, less their signs


@inner_kernel
def blank_zeros(frame: NDArray[np.complex64], out: Floats) -> bool:
    """Set ``out`` to NaN along each long run of zeros; false if there is none."""
    samples, stop, found = frame.view(np.int64), 0, False
    for cell in range(0, len(samples), BLANK_RUN):  # every such run holds one of these
        if samples[cell] & _UNSIGNED or cell < stop:
            continue
        first, stop = cell, cell + 1
        while first and not samples[first - 1] & _UNSIGNED:
            first -= 1
        while stop < len(samples) and not samples[stop] & _UNSIGNED:
            stop += 1
        if stop - first >= min(BLANK_RUN, len(samples)):
            out[first:stop], found = np.nan, True
    return found


@inner_kernel
def is_stuck(frame: NDArray[Any]) -> bool:
    """Whether every sample is the same, as from a converter at its rail."""
    for cell in range(1, len(frame)):  # noqa: SIM110
        if frame[cell] != frame[0]:
            return False
    return True


@inner_kernel
def blank_floor(amplitude: Floats) -> None:
    """Set to NaN each long run of the frame's lowest value: zero, or a stand-in such as -200 dB."""
    bits, lowest, ties = amplitude.view(np.int32), np.int32(2**31 - 1), np.int32(0)
    repeats, half = 0, BLANK_RUN // 2
    for cell in range(half, len(bits), half):  # every such run holds two of these
        repeats += bits[cell] == bits[cell - half]
    if not repeats:
        return
    for cell in range(len(bits)):  # they order as the amplitudes do, and their minimum vectorises
        lowest = np.int32(bits[cell] if bits[cell] < lowest else lowest)
    for cell in range(len(bits)):
        ties = np.int32(ties + (bits[cell] == lowest))
    if ties < BLANK_RUN or (lowest > 0 and len(bits) - ties < BLANK_RUN):
        return
    run = 0
    for cell in range(len(bits)):
        run = run + 1 if bits[cell] == lowest else 0
        if run >= BLANK_RUN:
            for blanked in range(cell if run > BLANK_RUN else cell + 1 - run, cell + 1):
                amplitude[blanked] = np.nan
