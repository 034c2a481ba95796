"""Between a grid of flags and the runs along its rows."""

import numpy as np

from seaspike.kernels.compiling import Flags, Indices, kernel, lean_kernel
from seaspike.tracking.rows import Rows
from seaspike.tracking.runs import RUN


def runs_of(flags: Flags) -> Rows:
    """The runs along each row, whose number is their ``line``."""
    padded = np.zeros((len(flags), flags.shape[1] + 2), bool)
    padded[:, 1:-1] = flags
    flat = padded.ravel()
    return _runs_between((flat[1:] != flat[:-1]).nonzero()[0], padded.shape[1])


@kernel
def _runs_between(edges: Indices, width: int) -> Rows:
    runs = np.zeros(len(edges) // 2, RUN)
    for i in range(len(runs)):
        runs[i]["line"], runs[i]["first"] = divmod(edges[2 * i], width)
        runs[i]["last"] = edges[2 * i + 1] % width - 1
    return runs


def flags_of(runs: Rows, chosen: Flags, shape: tuple[int, ...], border: int) -> Flags:
    """Set under the chosen runs, and within ``border`` of them."""
    grid = np.zeros(shape, bool)
    _fill(grid, runs, chosen, border)
    return grid


@lean_kernel
def _fill(grid: Flags, runs: Rows, chosen: Flags, border: int) -> None:
    for i in range(len(runs)):
        run, line = runs[i], int(runs[i]["line"])
        first, stop = max(run["first"] - border, 0), min(run["last"] + border + 1, grid.shape[1])
        if chosen[i]:
            for row in range(max(line - border, 0), min(line + border + 1, len(grid))):
                part = grid[row, first:stop]
                for column in range(len(part)):
                    part[column] = True
