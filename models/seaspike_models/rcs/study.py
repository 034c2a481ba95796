"""The data that every experiment of the reproduction shares."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seaspike.rcs.options import Conditions
from seaspike.rcs.simulation import simulate
from seaspike_models.report import progress


@dataclass(frozen=True)
class Size:
    """How large the experiments are."""

    per_class: int
    svm_targets: int  # an SVM's cost grows as the square of these
    grid_epochs: int
    epochs: int
    noise_db: tuple[float, ...]


FULL = Size(5000, 4200, 25, 500, (0.5, 1, 2, 3, 5))
QUICK = Size(100, 240, 2, 10, (1, 5))


@dataclass(frozen=True)
class Study:
    """Row i of `clean` and of each of `noisy` is the same target.

    Every split is of targets, so a histogram and its noisy twin stay on the same side.
    """

    size: Size
    clean: NDArray[np.int32]
    noisy: dict[float, NDArray[np.int32]]
    labels: NDArray[np.intp]
    train: NDArray[np.intp]
    test: NDArray[np.intp]


def prepare(size: Size) -> Study:
    """Simulate the benchmark and its twins, and hold out 30% of the targets."""
    data = simulate(size.per_class)
    noisy = {
        noise_db: simulate(size.per_class, Conditions(noise_db=noise_db)).counts
        for noise_db in progress(size.noise_db, "Simulating")
    }
    order = np.random.default_rng(0).permutation(len(data.label))
    return Study(size, data.counts, noisy, data.label, *np.split(order, [len(order) * 7 // 10]))
