"""Table 3: the errors of the shape estimators."""

import numpy as np

from seaspike.cfar.k_law import survival
from seaspike_models.cfar_paper.run import ESTIMATORS, Run
from seaspike_models.report import table
from seaspike_models.shape import evaluation
from seaspike_models.shape.paper import SAMPLES

BANDS = (*evaluation.BANDS, (0.1, 30.0))
PRINTED_MEANS = {
    "ann": (0.0474, 0.1102, 0.1672, 0.1601),
    "bpnn": (0.1097, 0.3019, 0.2052, 0.2088),
    "mom12": (1.2209, 0.4716, 0.8009, 0.8595),
    "mom24": (0.0494, 0.1281, 0.6145, 0.4860),
}


def least_error(shape: float, samples: int) -> float:
    """The mean absolute error of an unbiased Gaussian estimate at the Cramer-Rao bound.

    The mean power is unknown too. Fisher's information is that of a fine histogram of log power.
    """
    edges, step = np.exp(np.r_[-20 / min(shape, 1) : 7 : 0.1]), 1e-3

    def chances(log_shape: float, log_mean: float) -> evaluation.Real:
        above = survival(edges * np.exp(-log_mean), shape * np.exp(log_shape))
        return -np.diff(above, prepend=1, append=0)

    slopes = np.array([chances(*d) - chances(*-d) for d in step * np.eye(2)]) / (2 * step)
    middle = chances(0, 0)
    seen = middle > 1e-12  # rarer bins hold only rounding error
    information = samples * (slopes[:, seen] / middle[seen]) @ slopes[:, seen].T
    return float(shape * np.sqrt(2 / np.pi * np.linalg.inv(information)[0, 0]))


def estimator_errors(run: Run) -> str:
    """The shipped estimators in pure K clutter, beside the paper's figures and the bound."""
    trials = run.size(2000, 30)
    found = [evaluation.estimates(evaluation.clutter, band, trials, run.rng) for band in BANDS]
    errors = np.array([abs(estimates - shapes) for shapes, estimates in found])
    relative = (errors[2] / found[2][0]).mean(axis=1)
    means, extremes = [], []
    for row, method in enumerate(evaluation.METHODS):
        name = ESTIMATORS.get(method, f"`{method}`")
        cells = [f"{mean:#.3g}" for mean in errors[:, row].mean(axis=1)]
        for column, printed in enumerate(PRINTED_MEANS.get(method, ())):
            cells[column] += f" ({printed:.4f})"
        means.append((name, *cells, f"{relative[row]:.1%}"))
        extremes.append((name, *(f"{e.min():.1e}, {e.max():.3g}" for e in errors[:, row])))
    bounds = [
        np.mean([least_error(shape, SAMPLES) for shape in np.linspace(*band, 21)[1::2]])
        for band in BANDS
    ]
    bands = [f"{low:g}-{high:g}" for low, high in BANDS]
    return "\n\n".join(
        [
            f"{trials:,} trials of {SAMPLES:,} samples in each band of shapes.",
            table(
                ["Mean absolute error (paper's)", *bands, "2-30, relative"],
                [*means, ("Cramér-Rao bound", *bounds, "")],
            ),
            table(["Best and worst error", *bands], extremes),
        ]
    )
