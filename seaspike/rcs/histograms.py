"""Histograms of RCS in dBsm: making them from observations, and checking those of users."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.compiled import kernel


@dataclass(frozen=True)
class Bins:
    """Equal bins over a span. The default is the paper's."""

    low_dbsm: float = -60.0
    high_dbsm: float = 40.0
    count: int = 100

    def __str__(self) -> str:
        return f"{self.count} bins over {self.low_dbsm:g} to {self.high_dbsm:g} dBsm"

    @property
    def edges_dbsm(self) -> NDArray[np.float64]:
        """The count + 1 edges."""
        return np.linspace(self.low_dbsm, self.high_dbsm, self.count + 1)

    def histograms(self, rcs_dbsm: NDArray[np.floating[Any]]) -> NDArray[np.int32]:
        """Count each row's observations, none NaN. Those outside the span go in the end bins."""
        return _count(np.ascontiguousarray(rcs_dbsm), self.low_dbsm, self.high_dbsm, self.count)


@kernel
def _count(
    rcs_dbsm: NDArray[np.floating[Any]], low: float, high: float, count: int
) -> NDArray[np.int32]:
    counts = np.zeros((len(rcs_dbsm), count), np.int32)
    bins_per_db = count / (high - low)
    for row in range(len(rcs_dbsm)):
        for value in rcs_dbsm[row]:
            counts[row, int(min(max((value - low) * bins_per_db, 0.0), count - 1.0))] += 1
    return counts
