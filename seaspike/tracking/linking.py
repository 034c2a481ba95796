"""Linking runs that lie near one another into groups, by union and find."""

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import inner_kernel, kernel
from seaspike.tracking.rows import Rows


@kernel
def link(runs: Rows, cells: int, gap: int, reach: float) -> int:
    """Number the groups of runs that lie within ``gap`` empty cells and ``reach`` lines.

    Returns how many there are.
    """
    for i in range(len(runs)):
        runs[i]["gap"], runs[i]["reach"] = gap, reach
    return link_by_own_gaps(runs, np.empty(cells, np.int32))


@inner_kernel
def link_by_own_gaps(runs: Rows, latest: NDArray[np.int32]) -> int:
    """Two runs link over the greater of their gaps, and the greater of their reaches.

    ``latest`` is space for the last run that covered each cell.
    """
    widest, furthest, oldest = 0, 0.0, 0
    for cell in range(len(latest)):
        latest[cell] = -1
    for i in range(len(runs)):
        widest, furthest = max(widest, runs[i]["gap"]), max(furthest, runs[i]["reach"])
    for i in range(len(runs)):
        run = runs[i]
        first, last, root = run["first"], run["last"], i
        run["group"] = i
        while run["line"] - runs[oldest]["line"] > furthest:
            oldest += 1
        cell, stop = max(first - widest - 1, 0), min(last + widest + 2, len(latest))
        while cell < stop:
            j = latest[np.uint32(cell)]
            cell += 1
            if j < oldest:
                continue
            other = runs[np.uint32(j)]
            if other["group"] == root:
                continue
            empty = max(other["first"] - last, first - other["last"]) - 1
            near = run["line"] - other["line"] <= max(run["reach"], other["reach"])
            if near and empty <= max(run["gap"], other["gap"]):
                joined = _root(runs, j)
                runs[max(root, joined)]["group"] = min(root, joined)
                run["group"] = other["group"] = root = min(root, joined)
        for cell in range(first, last + 1):
            latest[np.uint32(cell)] = i
    groups = 0
    for i in range(len(runs)):  # a run's parent comes before it, so is numbered already
        parent = runs[i]["group"]
        runs[i]["group"] = groups if parent == i else runs[parent]["group"]
        groups += parent == i
    return groups


@inner_kernel
def _root(runs: Rows, i: int) -> int:
    while runs[i]["group"] != i:
        runs[i]["group"] = runs[runs[i]["group"]]["group"]
        i = runs[i]["group"]
    return i
