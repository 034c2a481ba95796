"""Each cell's amplitude, for one pulse or for the sum of a dwell's. Blanked cells are NaN."""

from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.kernels.compiling import Floats, inner_kernel, kernel, lean_kernel
from seaspike.kernels.finite import is_finite
from seaspike.kernels.tiles import CACHE_LINE, prefetch
from seaspike.kernels.vectors import (
    WIDTH,
    evens,
    load,
    odds,
    only,
    root,
    size_of,
    store,
    total,
    zeros,
)
from seaspike.pulses.blanking import blank_floor, blank_zeros, is_stuck
from seaspike.pulses.frames import Frames

AHEAD_BYTES = 4096  # samples are fetched this far ahead of their use
WIDEST = 1e17  # a frame's total amplitude, over the clutter's spread, that float32 can square


@lean_kernel
def iq_amplitudes(
    frames: Frames, offset: complex, spread: float, out: Floats, first: int, stop: int
) -> bool:
    """Fill in these rows' distances from the DC offset; false if a sample is not finite."""
    finite = True
    for row in range(first, stop):
        finite &= bool(_distances(frames[row].view(float32), offset, spread, out[row]) < WIDEST)
        if is_stuck(frames[row]):
            out[row, :] = np.nan
        else:
            blank_zeros(frames[row], out[row])
    return finite


@inner_kernel
def _distances(parts: Floats, offset: complex, spread: float, out: Floats) -> float32:
    down, totals = 1 / spread, zeros()  # so that squares stay in range at any gain
    for at in range(0, len(out), WIDTH):
        i, q = _fetch(parts, at)
        distances = root(_power(i, q, offset, down))
        store(out, at, distances * spread)
        totals = totals + distances
    summed: float32 = total(totals)
    return summed


@inner_kernel
def _fetch(parts: Floats, at: int) -> tuple[Any, Any]:
    """Vectors of the I and Q from this cell on."""
    for line in range(0, 8 * WIDTH, CACHE_LINE):
        prefetch(parts, 8 * at + AHEAD_BYTES + line)
    first, second = load(parts, 2 * at, 0), load(parts, 2 * at + WIDTH, 0)
    return evens(first, second), odds(first, second)


@inner_kernel
def _power(i: Any, q: Any, offset: complex, gain: float) -> Any:
    x, y = (i - offset.real) * gain, (q - offset.imag) * gain
    return x * x + y * y


@lean_kernel
def to_amplitudes(power: Floats, spread: float) -> None:
    """In place, from powers in units of the spread."""
    for row in range(len(power)):
        for at in range(0, power.shape[1], WIDTH):
            store(power[row], at, root(load(power[row], at, 0)) * spread)


@lean_kernel
def blank(amplitude: Floats) -> bool:
    """Blank stuck rows, and runs at each row's floor; false if any cell is not finite."""
    finite = True
    for row in range(len(amplitude)):
        finite &= is_finite(amplitude[row])
        if is_stuck(amplitude[row]):
            amplitude[row, :] = np.nan
        else:
            blank_floor(amplitude[row])
    return finite


@kernel
def mean_levels(
    pulses: NDArray[Any],
    count: int,
    hop: int,
    centre: tuple[float, float, float],
    streak: tuple[float, float],
    out: Floats,
    first: int,
    stop: int,
) -> None:
    """Fill in the mean over each of these dwells, of ``count`` pulses, that start ``hop`` apart.

    Rows twice as long as ``out``'s hold I and Q, whose powers are averaged; ``centre`` is then
    their DC offset and spread, and powers are in units of that spread.

    Another radar's pulse is in one of ours and not in its neighbours. So a level over
    ``streak[0]`` times the higher of the two nearest, plus ``streak[1]``, is replaced by that. A
    dwell that has lost over a quarter of its pulses is all zeros.
    """
    ring = np.empty((3, out.shape[1] // 16 * 16 + 48), float32)
    for dwell in range(first, stop):
        _mean(pulses[dwell * hop : dwell * hop + count], centre, streak, ring, out[dwell])


@inner_kernel
def _mean(
    pulses: NDArray[Any],
    centre: tuple[float, float, float],
    streak: tuple[float, float],
    ring: Floats,
    mean: Floats,
) -> None:
    count = len(pulses)
    gain, margin, share = float32(streak[0]), float32(streak[1]), float32(1 / count)
    mean[:], live = 0, 0
    for pulse in range(count):
        live += _levels(pulses[pulse], centre, ring[pulse % 3, : len(mean)])
        newest, last, oldest = ring[pulse % 3], ring[(pulse + 2) % 3], ring[(pulse + 1) % 3]
        if count < 3:
            _add(newest, newest, newest, gain, float32(np.inf), share, mean)
        elif pulse >= 2:
            _add(last, oldest, newest, gain, margin, share, mean)
            if pulse == 2:
                _add(oldest, last, newest, gain, margin, share, mean)
            if pulse == count - 1:
                _add(newest, oldest, last, gain, margin, share, mean)
    if 4 * live < 3 * count:
        mean[:] = 0


@inner_kernel
def _levels(pulse: NDArray[Any], centre: tuple[float, float, float], out: Floats) -> bool:
    """False, with levels of zero, if the pulse is stuck or lost."""
    if is_stuck(pulse[:: len(pulse) // len(out)]) and pulse[0] - pulse[0] == 0:
        out[:] = 0
        return False
    if len(pulse) == len(out):
        for cell in range(len(out)):
            out[cell] = pulse[cell]
        return True
    parts, offset, down = pulse.view(float32), complex(centre[0], centre[1]), 1 / centre[2]
    for at in range(0, len(out), WIDTH):
        i, q = _fetch(parts, at)
        is_zero = size_of(i) + size_of(q) <= 0
        store(out, at, only(_power(i, q, offset, down), ~is_zero))
    return True


@inner_kernel
def _add(
    level: Floats,
    one: Floats,
    other: Floats,
    gain: float32,
    margin: float32,
    share: float32,
    mean: Floats,
) -> None:
    for cell in range(len(mean)):
        higher = one[cell] if one[cell] > other[cell] else other[cell]
        is_streak = (level[cell] > gain * higher + margin) & (level[cell] < float32(np.inf))
        mean[cell] += share * (higher if is_streak else level[cell])
