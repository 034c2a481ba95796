"""A row's live cells, as runs. Reference windows pass over the blanked cells between them.

A *point* is a live cell, numbered as if there were no others. Each run has its first CELL and its
first POINT, and one more column holds the row's length and its count of points.
"""

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.search import count_under
from seaspike.kernels.vectors import ALL, WIDTH, load, lowest

Runs = NDArray[np.int32]  # (CELL or POINT, room for half the cells and two)
Where = tuple[Runs, int, int]  # a row's runs, the one that a cell is in, and the row's points
CELL, POINT = range(2)


@inner_kernel
def find_runs(row: Floats, runs: Runs) -> int:
    """Fill in the runs of values that are not NaN, and count them."""
    count = points = was_live = 0
    for at in range(0, len(row) + 1, WIDTH):
        live = load(row, at, np.nan) >= 0
        changes = (live ^ (live << 1 | was_live)) & ALL
        while changes:
            cell = at + lowest(changes)
            if was_live:
                points += cell - runs[CELL, count]
                count += 1
            else:
                runs[CELL, count], runs[POINT, count] = cell, points
            was_live, changes = 1 - was_live, changes & (changes - 1)
    runs[CELL, count], runs[POINT, count] = len(row), points
    return count


@inner_kernel
def one_run(cells: int, runs: Runs) -> int:
    """``find_runs`` for a row with no blanks."""
    runs[CELL, 0] = runs[POINT, 0] = 0
    runs[CELL, 1] = runs[POINT, 1] = cells
    return 1


@inner_kernel
def points_before(runs: Runs, count: int, cell: int) -> int:
    """How many live cells come before this one."""
    run = count_under(runs[CELL, :count], cell) - 1
    if run < 0:
        return 0
    return int(min(runs[POINT, run] + cell - runs[CELL, run], runs[POINT, run + 1]))


@inner_kernel
def close_up(row: Floats, runs: Runs, count: int) -> None:
    """Move each live cell's value to its point."""
    for run in range(count):
        cells, points = row[runs[CELL, run] :], row[runs[POINT, run] : runs[POINT, run + 1]]
        for j in range(len(points) if runs[CELL, run] > runs[POINT, run] else 0):
            points[j] = cells[j]


@inner_kernel
def open_out(row: Floats, runs: Runs, count: int) -> None:
    """Move each point's value back to its cell."""
    for run in range(count - 1, -1, -1):
        cells, points = row[runs[CELL, run] :], row[runs[POINT, run] : runs[POINT, run + 1]]
        for j in range(len(points) - 1 if runs[CELL, run] > runs[POINT, run] else -1, -1, -1):
            cells[j] = points[j]
