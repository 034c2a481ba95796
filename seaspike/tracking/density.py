"""How thickly false plots lie around a plot, from the nearest of the last few scans' own."""

from math import inf, pi, sqrt
from typing import Any

import numpy as np

from seaspike.kernels.compiling import inner_kernel, lean_kernel
from seaspike.kernels.search import count_under
from seaspike.tracking.rows import Floats, Row, Rows

SCANS = 12.0  # remembered
MOST = 16384  # plots remembered; thicker ones need fewer scans
NEIGHBOURS = 8
RECENT_SCANS = 3.0  # rain, a wake and reflections move, so the last few scans count alone too
RECENT_NEIGHBOURS = 3
REACH_M = 2500.0
STRIDE = 16  # rows that are searched at a time
TRUE, CLAIMED, STRAY = range(3)  # a plot is a confirmed track's, a tentative one's, or nobody's
X, Y, STRENGTH, SCAN, STRAY_SCAN = np.arange(5)  # with plain ints, numba compiles a search for each


class FalsePlots:
    """Plots that no confirmed track took, as rows in order of x."""

    def __init__(self) -> None:
        self.rows = np.empty((0, 5))
        self.since = 0.0  # the scan from which none has been forgotten
        self._nearest = np.empty(NEIGHBOURS)

    def measure(self, plots: Rows, scan: float, axes: int) -> None:
        """Set each plot's density. ``scan`` counts the scans so far, these plots' included."""
        _measure(self.rows, plots, scan, max(scan - self.since, 1.0), axes, self._nearest)

    def add(self, plots: Rows, scan: float) -> None:
        """Remember these plots, which are in order of x, unless they are true."""
        self.since = max(self.since, scan - SCANS)
        if len(self.rows) > MOST:
            self.since = max(self.since, float(np.sort(self.rows[:, SCAN])[-MOST]))
        merged = np.empty((len(self.rows) + len(plots), 5))
        self.rows = merged[: _merge(self.rows, self.since, plots, scan, merged)]

    def state(self) -> dict[str, Any]:
        return {"rows": self.rows, "since": self.since}

    def restore(self, state: dict[str, Any]) -> None:
        self.rows, self.since = state["rows"], state["since"]


@lean_kernel
def _measure(
    rows: Floats, plots: Rows, scan: float, scans: float, axes: int, nearest: Floats
) -> None:
    """A plot that only a share p of false ones match in strength is 1 / (2 sqrt p) times likelier
    to be a target's. That has a mean of 1 over false plots, whatever the law of their strengths.
    """
    recent = min(RECENT_SCANS, scans)
    for j in range(len(plots)):
        plot = plots[j]
        usual = _around(rows, plot, STRENGTH, -inf, axes, nearest, 0.0)
        few = nearest[:RECENT_NEIGHBOURS]
        lately = _around(rows, plot, STRAY_SCAN, scan - recent, axes, few, usual * recent / scans)
        plot["density"] = max(usual / scans, lately / recent)
        if plot["strength"] > 0:
            as_strong = _around(rows, plot, STRENGTH, plot["strength"], axes, nearest, usual / 400)
            plot["density"] *= 2 * sqrt(min(as_strong / usual, 1.0))


@inner_kernel
def _around(
    rows: Floats, plot: Row, column: np.intp, least: float, axes: int, nearest: Floats, floor: float
) -> float:
    """The number for each square metre, or metre, of rows with at least this in a column.

    That is (k - 1) over the area that holds the k nearest. The search stops at ``floor``.
    """
    count = len(nearest) - 1
    floor = max(floor, 1 / (pi * REACH_M**2 if axes == 2 else 2 * REACH_M))
    furthest = count / floor / pi if axes == 2 else (count / floor / 2) ** 2
    for k in range(len(nearest)):
        nearest[k] = furthest
    x, y = plot["x"], plot["y"]
    left = right = count_under(rows[:, X], x)
    while left > 0 or right < len(rows):  # outward, until no row on either side can be nearer
        if right < len(rows) and (rows[right, X] - x) ** 2 < nearest[count]:
            _keep_nearest(rows[right : right + STRIDE], x, y, column, least, nearest)
            right += STRIDE
        else:
            right = len(rows)
        if left > 0 and (rows[left - 1, X] - x) ** 2 < nearest[count]:
            _keep_nearest(rows[max(left - STRIDE, 0) : left], x, y, column, least, nearest)
            left -= STRIDE
        else:
            left = 0
    # Plots within a plot's own error of it tell nothing finer.
    squared = nearest[count] + 9 * (plot["error"][0] + plot["error"][2] * (axes - 1))
    return float(count / (pi * squared if axes == 2 else 2 * sqrt(squared)))


@inner_kernel
def _keep_nearest(
    rows: Floats, x: float, y: float, column: np.intp, least: float, nearest: Floats
) -> None:
    """Insert these rows' squared distances among the ascending ``nearest``."""
    furthest = nearest[-1]
    for i in range(len(rows)):
        squared = (rows[i, X] - x) ** 2 + (rows[i, Y] - y) ** 2
        if (squared < furthest) & (rows[i, column] >= least):
            for k in range(len(nearest)):
                nearest[k], squared = min(nearest[k], squared), max(nearest[k], squared)
            furthest = nearest[-1]


@lean_kernel
def _merge(rows: Floats, since: float, plots: Rows, scan: float, merged: Floats) -> int:
    i = j = count = 0
    while i < len(rows) or j < len(plots):
        if j == len(plots) or (i < len(rows) and rows[i, X] < plots[j]["x"]):
            for k in range(5):
                merged[count, k] = rows[i, k]
            count += rows[i, SCAN] > since
            i += 1
        else:
            plot = plots[j]
            merged[count, X], merged[count, Y] = plot["x"], plot["y"]
            merged[count, STRENGTH], merged[count, SCAN] = plot["strength"], scan
            merged[count, STRAY_SCAN] = scan if plot["kind"] == STRAY else -inf
            count += plot["kind"] != TRUE
            j += 1
    return count
