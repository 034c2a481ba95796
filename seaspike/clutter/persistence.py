"""The places where echoes persist, which are targets' and not the sea's."""

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import Flags, Floats, Indices, Real, inner_kernel, lean_kernel
from seaspike.kernels.search import count_under

PLACE_CELLS, BEARINGS = 4, 256
BUSY_SHARE = 0.15  # of a staring radar's dwells; a turning one's place is busy with one echo


class Places:
    """A grid of bearings and ranges, each place named by one number."""

    def __init__(self, cells: int, turning: bool) -> None:
        self.turning = turning
        self.rows, self.columns = BEARINGS if turning else 1, -(-cells // PLACE_CELLS)
        self.gap = 1 if turning else 2  # periods apart, for no sea spike to be in both

    def busy(self, places: NDArray[np.int32], dwells: int) -> Indices:
        """The places that come up often among those of a period's echoes."""
        return np.flatnonzero(np.bincount(places) > (0 if self.turning else BUSY_SHARE * dwells))

    def blank(self, places: Indices, sector: int, sectors: int, power: Floats) -> None:
        """Blank the cells of those rising ``places`` that lie in one of so many sectors."""
        first, stop = self.rows * sector // sectors, -(-self.rows * (sector + 1) // sectors)
        _blank(places, first * self.columns, stop * self.columns, self.columns, power)

    def count_clear(
        self, places: NDArray[np.int32], heights: NDArray[np.uint8], busy: Indices, most: int
    ) -> tuple[Real, float]:
        """Count the echoes that no target in a ``busy`` place could have moved to.

        Returns how many are of each height or more, and the share of all places that are clear.
        """
        taken, counts = np.zeros((self.rows, self.columns), bool), np.zeros(most)
        covered = _count_clear(places, heights, busy, int(self.turning), taken, counts)
        return counts, 1 - covered / taken.size


@lean_kernel
def _blank(places: Indices, first: int, stop: int, columns: int, power: Floats) -> None:
    for j in range(count_under(places, first), count_under(places, stop)):
        cell = places[j] % columns * PLACE_CELLS
        power[:, cell : cell + PLACE_CELLS] = np.nan


@lean_kernel
def _count_clear(
    places: NDArray[np.int32],
    heights: NDArray[np.uint8],
    busy: Indices,
    across: int,
    taken: Flags,
    counts: Real,
) -> int:
    (rows, columns), along, covered = taken.shape, 1 + across, 0
    for place in busy:
        row, column = divmod(place, columns)
        for other in range(row - across, row + across + 1):
            for near in range(max(column - along, 0), min(column + along + 1, columns)):
                covered += not taken[other % rows, near]
                taken[other % rows, near] = True
    flags = taken.reshape(-1)
    for j in range(len(places)):
        counts[heights[j]] += not flags[places[j]]
    for height in range(len(counts) - 2, -1, -1):
        counts[height] += counts[height + 1]
    return covered


@inner_kernel
def place_of(bearing_deg: float, cell: int, columns: int) -> int:
    return int(bearing_deg * (BEARINGS / 360)) % BEARINGS * columns + cell // PLACE_CELLS
