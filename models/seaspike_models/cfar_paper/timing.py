"""Table 4: the time that each detector takes with each shape estimator."""

from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from numpy.typing import NDArray

from seaspike import Sea, background_level, estimate_shape, threshold_factor
from seaspike.settings import Estimator, Method
from seaspike_models.cfar_paper.run import DETECTORS, ESTIMATORS, Run
from seaspike_models.report import table

PRINTED_MS = {
    "dbscan": (325.1, 324.6, 291.8, 299.8),
    "ca": (81.1, 80.6, 47.8, 55.8),
    "go": (78.4, 77.9, 45.1, 53.1),
    "so": (79.3, 78.8, 46.0, 54.0),
    "os": (79.6, 79.1, 46.3, 54.3),
    "cmld": (81.7, 81.2, 48.4, 56.4),
}


def _trial(iq: NDArray[np.complex64], method: Method, estimator: Estimator) -> NDArray[np.bool_]:
    """The paper's steps: a shape from all the frames, then every cell's level in one of them."""
    factor = threshold_factor(estimate_shape(iq, estimator), 1e-4, method)
    found: NDArray[np.bool_] = np.abs(iq[0]) ** 2 > factor * background_level(iq[0], method=method)
    return found


def elapsed_time(run: Run) -> str:
    """The best of five timings of each pair, which leaves out first-use costs."""
    iq, calls = Sea(0.302).frames(10, 500, seed=run.rng), run.size(100, 3)
    ours = np.empty((len(DETECTORS), len(ESTIMATORS)))
    for row, method in enumerate(DETECTORS):
        for column, estimator in enumerate(ESTIMATORS):
            times = repeat(partial(_trial, iq, method, estimator), timer=process_time, number=calls)
            ours[row, column] = 1e3 * min(times) / calls
    theirs = np.array([PRINTED_MS[method] for method in DETECTORS])
    ca = DETECTORS.index("ca")

    def beside(title: str, left: NDArray[np.float64], right: NDArray[np.float64]) -> str:
        rows = [
            (method.upper(), *(f"{a:.2f} ({b:.2f})" for a, b in zip(*pair, strict=True)))
            for method, *pair in zip(DETECTORS, left, right, strict=True)
        ]
        return table([f"{title} (paper's)", *ESTIMATORS.values()], rows)

    return "\n\n".join(
        [
            "One shape from 5,000 samples, then detection in 500 cells.",
            beside("CPU milliseconds", ours, theirs),
            beside("Time over that of CA with the ANN", ours / ours[ca, 0], theirs / theirs[ca, 0]),
        ]
    )
