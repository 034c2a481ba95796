"""A cheap floor under every cell's level. Few cells pass it, and only those need the exact Z.

Each cell becomes one integer: its power, capped and rounded down, in the low bits, and a mark in
the high bits. One sliding sum then gives a window's capped power and its count of marks.

- dbscan: if min_pts cells are marked as central, every inner cell is kept (see ``dbscan``), so
  their power over the window's size is a floor. Outer cells count as 0.
- ca, go, so: capping can only lower a mean.
- cmld: each censored cell took at most the cap from the sum.
- os: if fewer than ``keep`` cells are under the mark, the keep-th smallest is at least that.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from seaspike.cfar.dbscan import MARGIN, ZERO
from seaspike.cfar.sums import Totals, accumulate, halves, interior, interior_halves
from seaspike.cfar.window import CMLD, DBSCAN, GO, OS, SO, Window
from seaspike.kernels.compiling import Floats, inner_kernel

STEPS = 4000  # in the cap; 512 cells of them stay below the mark
MARK_BIT = 21
OS_MARK = 0.8
CENTRE, INNER = MARGIN / 16, MARGIN * 9 / 16  # the powers at eps / 4 and 3 eps / 4, over eps^2


class _Form(NamedTuple):
    """Every method's floor has one form, so that the loop has no branch and vectorises."""

    fewest: int32  # marks, for there to be a floor at all
    most: int32
    lean: float32  # towards the greater half, or the smaller
    per_step: float32
    base: float32


@inner_kernel
def floors(window: Window, power: Floats, totals: Totals, out: Floats) -> None:
    """Fill ``out`` with a value that is at most Z, for flattened powers."""
    method = window.method
    cap = float32(INNER * window.eps**2 if method == DBSCAN else 4 if method == CMLD else 32)
    mark = float32(CENTRE * window.eps**2 if method == DBSCAN else OS_MARK)
    over_cap, per_power = ZERO if method == DBSCAN else cap, float32(STEPS) / cap
    for j in range(len(power)):
        steps = int32((power[j] if power[j] <= cap else over_cap) * per_power)
        totals[j] = int32(steps + (int32(1 << MARK_BIT) if power[j] <= mark else int32(0)))
    accumulate(totals)

    form = _form(window, mark, 0.9999 / per_power)
    start, stop = interior(window, totals)
    inside = out[start:stop]
    for j in range(len(inside)):
        inside[j] = _floor(form, *interior_halves(window, totals, j))
    for first, end in (0, start), (stop, len(power)):
        for cell in range(first, end):
            out[cell] = _floor(form, *halves(window, totals, cell))


@inner_kernel
def _form(window: Window, mark: float32, step: float32) -> _Form:
    method, fewest, most, per_step, base = window.method, 0, window.size, step / window.size, 0.0
    if method == DBSCAN:
        fewest = window.min_pts
    elif method == CMLD:
        per_step = step / window.keep
        base = float((window.keep - window.size) * STEPS * per_step)
    elif method == OS:
        most, per_step, base = window.keep - 1, ZERO, float(mark)
    lean = 1 if method == GO else -1 if method == SO else 0
    return _Form(int32(fewest), int32(most), float32(lean), float32(per_step), float32(base))


@inner_kernel
def _floor(form: _Form, first: int32, second: int32) -> float32:
    before = float32(int32(first & ((1 << MARK_BIT) - 1)))
    after = float32(int32(second & ((1 << MARK_BIT) - 1)))
    marks = int32(int32(first + second) >> MARK_BIT)
    floor = (before + after + form.lean * np.abs(before - after)) * form.per_step + form.base
    return floor if (marks >= form.fewest) & (marks <= form.most) else ZERO
