"""``seaspike reproduce cfar``: every experiment, in the paper's order."""

from pathlib import Path

import numpy as np
import torch

from seaspike_models.cfar_paper import (
    architectures,
    clustering,
    detection,
    estimation,
    false_alarms,
    timing,
)
from seaspike_models.cfar_paper.run import Run
from seaspike_models.report import progress

# Each draws its figures and returns the Markdown of its section.
EXPERIMENTS = {
    "Eps and MinPts (figure 5)": clustering.eps_study,
    "Activations and architectures (Table 2, figures 6 and 7)": architectures.network_study,
    "Shape estimation (Table 3)": estimation.estimator_errors,
    "Threshold factors (figure 8)": false_alarms.threshold_curves,
    "A wrong shape (figure 9)": false_alarms.wrong_shape,
    "Detection by number of interferers (figure 10)": detection.by_interferers,
    "Clustering of one window (figure 11)": clustering.pictures,
    "Detection by shape (figure 12)": detection.by_shape,
    "Detection by false alarm probability (figure 13)": detection.by_pfa,
    "Elapsed time (Table 4)": timing.elapsed_time,
}


def reproduce(out: Path, quick: bool) -> None:
    """Write results.md and its figures."""
    torch.set_num_threads(1)
    sections = ["# DBSCAN-CFAR, reproduced" + " at a small size, with noisy results" * quick]
    for seed, (title, experiment) in enumerate(progress(list(EXPERIMENTS.items()), "Experiments")):
        sections += [f"## {title}", experiment(Run(out, quick, np.random.default_rng(seed)))]
        (out / "results.md").write_text("\n\n".join(sections) + "\n", encoding="utf-8")
