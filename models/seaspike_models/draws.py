"""Random draws that the simulators of training data share."""

from typing import Any

from numpy.random import Generator


def log_uniform(
    rng: Generator, low: float, high: float, size: tuple[int, ...] | None = None
) -> Any:
    """A float whose logarithm is uniform, or an array of them."""
    return low * (high / low) ** rng.random(size)
