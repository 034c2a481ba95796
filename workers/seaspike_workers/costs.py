"""Refusing a message that would keep a worker for too long."""

from typing import Any

from numpy.typing import NDArray

from seaspike.detector import Detector
from seaspike.errors import LimitError

MAX_COST_S = 5


def check_cost(detector: Detector, block: NDArray[Any]) -> None:
    if (cost_s := detector.cost(*block.shape)) > MAX_COST_S:
        raise LimitError(
            f"with these settings a message may have about {block.size * MAX_COST_S / cost_s:,.0f} "
            f"cells, not {block.size:,}; send fewer frames at a time"
        )
