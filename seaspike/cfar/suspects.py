"""The few cells of a dwell that could be over their thresholds. Only they need a window's Z."""

from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.cfar import live
from seaspike.cfar.floors import floors
from seaspike.cfar.normalised import FACTOR, WEIGHT
from seaspike.cfar.sums import Totals
from seaspike.cfar.window import Window
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.vectors import ALL, WIDTH, count, load, smaller, store, zeros

# A suspect's cell is its group's first plus the place of a bit that is set.
Suspects = NDArray[np.int32]  # (FIRST or BITS, groups)
FIRST, BITS = range(2)

_UNDER = float32(0.9999)  # keeps rounding from lifting a bound over its threshold


class Dwell(NamedTuple):
    """One row of ``Normalised``. Amplitude times scale times gain is normalised."""

    amplitude: Floats
    scale: Floats
    gain: float32
    parts: Floats  # I and Q by turns; without ``has_phase``, those of made-up phases
    offset: complex
    has_phase: bool
    rule: Floats
    ceiling: float32


@inner_kernel
def find_suspects(
    dwell: Dwell, floor: Floats, margin: float, out: Suspects
) -> tuple[int, int, bool]:
    """List the cells within ``margin`` of the thresholds that a Z at ``floor`` would set.

    An empty floor stands for zeros. Returns the number of groups and of cells, and whether
    any cell is blanked.
    """
    factor, weight = dwell.rule[FACTOR], dwell.rule[WEIGHT]
    groups, cells, total_power = 0, 0, zeros()
    for at in range(0, len(factor), WIDTH):
        least, share = load(factor, at, np.nan) * _UNDER, load(weight, at, 0)
        if len(floor):
            share = share - share * smaller(load(floor, at, 0), dwell.ceiling)
        power = _power(dwell, at)
        bits, total_power = power > least - least * share - margin, total_power + power
        out[FIRST, groups], out[BITS, groups] = at, bits
        groups, cells = groups + (bits != 0), cells + count(bits)
    return groups, cells, (total_power >= 0) != ALL


@inner_kernel
def find_floor(
    dwell: Dwell,
    window: Window,
    runs: live.Runs,
    count: int,
    work: tuple[Floats, Totals],
    out: Floats,
) -> None:
    """Fill in a value that is at most Z for each live cell."""
    (power, totals), points = work, runs[live.POINT, count]
    for at in range(0, len(out), WIDTH):
        store(power, at, _power(dwell, at))
    live.close_up(power, runs, count)
    floors(window, power[:points], totals[: points + 1], out)
    live.open_out(out, runs, count)


@inner_kernel
def _power(dwell: Dwell, at: int) -> Floats:
    normalised = load(dwell.amplitude, at, 0) * load(dwell.scale, at, 0) * dwell.gain
    return normalised * normalised  # type: ignore[no-any-return]
