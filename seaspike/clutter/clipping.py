"""Noticing video that clips below its own thresholds, where nothing can be detected."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import Real
from seaspike.picture import from_counts
from seaspike.settings import Settings

CHECKED_EVERY = 2**21 + 12345  # samples; not a round number, so as to come at every azimuth
SAMPLED = 2**16
FEWEST = 16  # samples at the top count, for it to be a ceiling; and cells that it blinds


def clipping_warnings(
    counts: NDArray[Any], thresholds: Callable[[], Real], settings: Settings
) -> list[str]:
    """``thresholds`` gives those of one of the message's dwells."""
    counts = counts[:: max(1, counts.size // SAMPLED)]
    top = counts.max()
    at_top = np.count_nonzero(counts == top, 0)
    if at_top.sum() < FEWEST:
        return []
    limits = thresholds()
    blind = np.flatnonzero((limits >= from_counts(float(top), settings)) & (limits < np.inf))
    if len(blind) < FEWEST or at_top[blind].sum() < FEWEST:
        return []
    return [
        f"the clutter clips at {top:g} counts, so nothing can be detected in much of cells "
        f"{blind[0]} to {blind[-1]}: lower the radar's gain there"
    ]
