"""Runs of live cells, and the running median, against plain NumPy."""

import numba
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from seaspike.cfar import live
from seaspike.clutter.robust import running_median
from seaspike.kernels.tiles import TILE

SEEDED = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@numba.njit
def round_trip(row, runs, before, closed):
    count = live.find_runs(row, runs)
    for cell in range(len(before)):
        before[cell] = live.points_before(runs, count, cell)
    live.close_up(row, runs, count)
    for cell in range(len(row)):
        closed[cell] = row[cell]
    live.open_out(row, runs, count)


@numba.njit
def medians(values, half, work, out):
    running_median(values, half, work, out)


@SEEDED
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 64)), min_size=1, max_size=8))
def test_runs_number_the_live_cells(stretches):
    is_live = np.repeat(*zip(*stretches, strict=True))
    values = np.where(is_live, np.arange(len(is_live)), np.nan).astype("f")
    row, before, closed = values.copy(), np.empty(len(values) + 1, int), np.empty_like(values)
    round_trip(row, np.empty((2, len(row) // 2 + 2), np.int32), before, closed)
    assert before.tolist() == [0, *is_live.cumsum()]
    assert (closed[: before[-1]] == values[is_live]).all()
    assert (row[is_live] == values[is_live]).all()


@SEEDED
@given(st.integers(1, 100), st.integers(1, 20), st.integers(0, 2**32))
def test_running_median(length, half, seed):
    values, out = np.random.default_rng(seed).normal(size=(2, length)).astype("f")
    medians(values, half, np.empty((2 * half + 1, TILE), "f"), out)
    starts = (np.arange(length) - half).clip(0, max(length - 2 * half - 1, 0))
    assert out.tolist() == [np.median(values[start : start + 2 * half + 1]) for start in starts]
