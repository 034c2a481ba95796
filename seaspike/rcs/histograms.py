"""Histograms of RCS in dBsm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.compiled import kernel
from seaspike.errors import SettingError


@dataclass(frozen=True)
class Bins:
    """Equal bins over a span."""

    low_dbsm: float
    high_dbsm: float
    count: int = 100

    def __post_init__(self) -> None:
        if not (-np.inf < self.low_dbsm < self.high_dbsm < np.inf and self.count >= 3):
            raise SettingError(f"cannot make {self}")

    def __str__(self) -> str:
        return f"{self.count} bins over {self.low_dbsm:g} to {self.high_dbsm:g} dBsm"

    @property
    def edges_dbsm(self) -> NDArray[np.float64]:
        """The count + 1 edges."""
        return np.linspace(self.low_dbsm, self.high_dbsm, self.count + 1)

    def histograms(self, rcs_dbsm: NDArray[np.floating[Any]]) -> NDArray[np.int32]:
        """Count each row's observations, none NaN. Those outside the span go in the end bins."""
        span = float(self.low_dbsm), float(self.high_dbsm)
        return _count(np.ascontiguousarray(rcs_dbsm), *span, self.count)


PAPER_BINS = Bins(-60.0, 40.0)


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
