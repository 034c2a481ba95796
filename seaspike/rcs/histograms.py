"""Histograms of RCS in dBsm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
        from seaspike.rcs.counting import count_rows

        span = float(self.low_dbsm), float(self.high_dbsm)
        return count_rows(np.ascontiguousarray(rcs_dbsm), *span, self.count)


PAPER_BINS = Bins(-60.0, 40.0)
