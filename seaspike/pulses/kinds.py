"""Refusing real samples that are plainly of another kind than ``values`` says."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import SettingError
from seaspike.settings import Values
from seaspike.snapshot import Stateful

CHECKED_CELLS = 2**15  # at the start of a stream
_FEWEST = 2000  # cells, for their law to be plain
_STRETCH = 64  # cells over which the clutter is taken to be level


class KindCheck(Stateful):
    """Looks at a stream's first samples, pooling messages that are too short on their own."""

    saved = ("cells", "pooled")

    def __init__(self) -> None:
        self.cells = 0
        self.pooled: list[NDArray[Any]] = []

    def check(self, block: NDArray[Any], values: Values | None) -> None:
        if (
            self.cells < CHECKED_CELLS
            and sum(part.size for part in (*self.pooled, block)) >= _FEWEST
        ):
            _check(np.concatenate([*self.pooled, block]) if self.pooled else block, values)

    def passed(self, block: NDArray[Any]) -> None:
        if self.cells < CHECKED_CELLS:
            self.cells += block.size
            is_pooled = (
                block.dtype.kind != "c"
                and sum(part.size for part in self.pooled) + block.size < _FEWEST
            )
            self.pooled = [*self.pooled, block.astype(float)] if is_pooled else []


def _check(block: NDArray[Any], values: Values | None) -> None:
    if values in (None, "thresholded"):
        return
    rows = block[:: max(1, block.size // 2**17), : 2**17].astype(np.float64)
    if not np.isfinite(rows).all():
        return
    if _is_cut(rows, values == "log"):
        raise SettingError(
            f"values is {values}, but {np.mean(rows == 0):.0%} of these samples are zero and the "
            "rest are echoes: set values to thresholded"
        )
    if values == "db" and _is_too_wide(rows):
        raise SettingError(
            "values is db, but these whole numbers vary too much from cell to cell to be "
            "decibels: set values to log, with db_per_count if you know it"
        )
    if values in ("power", "amplitude") and _leans_low(rows):
        raise SettingError(
            f"values is {values}, but these samples trail off below their median and not above "
            "it, as logarithms do: set values to log, or to db"
        )


def _is_cut(rows: NDArray[np.float64], is_log: bool) -> bool:
    """Many zeros, with short runs between them that hold no weak values."""
    live = rows[rows != 0]
    zeros = 1 - live.size / rows.size
    if not live.size or live.min() < 0:
        return False
    runs = np.count_nonzero(np.diff(rows != 0, prepend=False)) / 2
    if is_log or live.min() == 1:  # a coarse converter gives zeros too, though fewer
        return bool(zeros > 0.8 and live.size < _STRETCH * runs)
    return bool(zeros > 0.2 and live.size < _STRETCH * runs and 4 * live.min() > np.median(live))


def _is_too_wide(rows: NDArray[np.float64]) -> bool:
    """Neighbours differ by about 5 dB in noise, and by 10 in the spikiest sea above it."""
    are_counts = rows.min() >= 0 and (rows == np.rint(rows)).all()
    return bool(are_counts and np.median(np.abs(np.diff(rows))) > 11)


def _leans_low(rows: NDArray[np.float64]) -> bool:
    """The power and amplitude of any clutter, averaged or not, reach further up than down."""
    cells = rows.shape[1] // _STRETCH * _STRETCH
    stretches = np.sort(rows[:, :cells].reshape(-1, _STRETCH))
    low, middle, high, top = stretches[:, [3, 31, 60, 63]].T
    whole = (low > 0) & (high < top)  # neither blanked nor clipped
    if np.count_nonzero(whole) * _STRETCH < _FEWEST * 0.9:
        return False
    return bool(np.mean((high - middle < 0.9 * (middle - low))[whole]) > 0.7)
