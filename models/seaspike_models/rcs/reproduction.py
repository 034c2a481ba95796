"""`seaspike reproduce rcs`: the tables and figures of Coşkun and Bilicz (2024)."""

from pathlib import Path

import numpy as np
from matplotlib.patches import Circle, Polygon

from seaspike.rcs.histograms import PAPER_BINS
from seaspike.rcs.plates import BENCHMARK_SHAPES, benchmark_plate
from seaspike_models.rcs import approaches, classical
from seaspike_models.rcs.study import FULL, QUICK, Study, prepare
from seaspike_models.rcs.training import one_core
from seaspike_models.report import figure, progress


def reproduce(out: Path, quick: bool) -> None:
    """Write results.md and the figures. Accuracies are in per cent."""
    size = QUICK if quick else FULL
    with one_core():
        study = prepare(size)
        _draw_classes(study, out)
        experiments = {
            "Spot check": lambda: classical.spot_check(study, out),
            "Tuning": lambda: classical.tuning(study, out),
            "The network": lambda: approaches.network_search(study),
            "Noise": lambda: approaches.against_noise(study, out),
        }
        page = f"# Coşkun and Bilicz, on {len(study.labels):,} histograms\n"
        for title in progress(list(experiments), "Experiments"):
            page += f"\n## {title}\n\n{experiments[title]()}\n"
            (out / "results.md").write_text(page, "utf-8")


def _draw_classes(study: Study, out: Path) -> None:
    """Figure 1, over three histograms of each class."""
    count = len(BENCHMARK_SHAPES)
    with figure(out / "classes.png", 2, count, panel=(1.75, 1.6)) as panels:
        for label, name in enumerate(BENCHMARK_SHAPES):
            plate, above, below = benchmark_plate(name, 0.36), panels[label], panels[count + label]
            closed = np.isclose(plate.edges[:-1, 2:], plate.edges[1:, :2]).all(axis=1)
            for corners in np.split(plate.edges[:, :2], np.flatnonzero(~closed) + 1):
                above.add_patch(Polygon(corners, color="0.4"))
            for x, y, radius in plate.discs:
                above.add_patch(Circle((x, y), radius, color="0.4"))
            above.set(title=f"{label} {name}", xlim=(-1, 1), ylim=(-1, 1), aspect=1)
            above.axis("off")
            for counts in study.clean[study.labels == label][:3]:
                below.stairs(counts, PAPER_BINS.edges_dbsm)
            below.set(xlabel="dBsm", yticks=[])
