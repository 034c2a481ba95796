"""Scoring the shipped models on newly simulated plates, under each condition.

Run: python -m seaspike_models.rcs.evaluation
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.rcs.classification import classify
from seaspike.rcs.options import Conditions
from seaspike.rcs.simulation import simulate
from seaspike_models.report import progress, table

CONDITIONS = {
    "clean": Conditions(),
    "noise, 2 dB": Conditions(noise_db=2),
    "noise, 5 dB": Conditions(noise_db=5),
    "100 observations": Conditions(observations=100),
    "calibration within 2 dB": Conditions(offset_db=2),
    "roll within 5°, elevation within 2°": Conditions(roll_deg=5, elevation_deg=2),
    "all four at once (2 dB of noise)": Conditions(
        noise_db=2, observations=100, offset_db=2, roll_deg=5, elevation_deg=2
    ),
}


def accuracy(probabilities: NDArray[Any], labels: NDArray[Any]) -> float:
    """In per cent."""
    return 100 * float(np.mean(probabilities.argmax(axis=1) == labels))


def calibration_error(probabilities: NDArray[Any], labels: NDArray[Any]) -> float:
    """Expected calibration error in per cent: confidence against accuracy, in 15 equal bands."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    gaps = np.histogram(confidence, 15, (0, 1), weights=confidence - right)[0]
    return 100 * float(np.abs(gaps).sum()) / len(labels)


def conditions_table(per_class: int) -> str:
    """Accuracy of each shipped model, and the default's calibration error."""
    rows = []
    for seed, name in enumerate(progress(list(CONDITIONS), "Conditions"), start=1):
        data = simulate(per_class, CONDITIONS[name], seed=seed)
        choices = (None, "knn"), (None, "ann"), (None, "default"), (data.range_m, "default")
        found = [classify(data.counts, *choice).probabilities for choice in choices]
        errors = " / ".join(f"{calibration_error(p, data.label):.1f}" for p in found[2:])
        rows.append([name, *(accuracy(p, data.label) for p in found), errors])
    header = ["Condition", "`knn`", "`ann`", "`default`", "With range", "Calibration error"]
    return table(header, rows)


if __name__ == "__main__":
    print(conditions_table(per_class=1500))
