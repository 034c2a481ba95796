"""RCS: classifying beside the paper's KNN, and simulating. Run: python -m benchmarks.rcs

Every figure is CPU time on one core.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from seaspike import rcs
from seaspike.rcs.simulation import benchmark_families, observe
from seaspike_models.report import table


def seconds(call: Callable[[], object], budget_s: float = 0.5) -> float:
    """The mean over as many calls as fit the budget."""
    start, calls = time.process_time(), 0
    while not calls or time.process_time() - start < budget_s:
        call()
        calls += 1
    return (time.process_time() - start) / calls


def main() -> None:
    rng = np.random.default_rng(0)
    known, asked = rcs.simulate(3500, seed=1), rcs.simulate(1500, seed=2)
    counts, range_m = asked.counts, asked.range_m
    series = np.vstack(
        [x for x, _ in observe(benchmark_families()["disc"], 9000, rcs.Conditions(), rng)]
    )
    knn = make_pipeline(StandardScaler(), KNeighborsClassifier(5, p=1)).fit(
        known.counts, known.label
    )
    one_s, all_s = seconds(lambda: knn.predict(counts[:1])), seconds(lambda: knn.predict(counts))

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "counts.csv")
        np.savetxt(file, counts, "%d", ",")
        jobs: dict[str, tuple[Callable[[], object], float]] = {
            "1 histogram": (lambda: rcs.classify(counts[0], range_m[0]), one_s),
            "1 series of 1,000": (lambda: rcs.classify(rcs_dbsm=series[0]), one_s),
            "9,000 histograms": (lambda: rcs.classify(counts, range_m), all_s),
            "9,000 histograms, from CSV": (lambda: rcs.classify_file(file), all_s),
            "9,000 series of 1,000": (lambda: rcs.classify(rcs_dbsm=series), all_s),
            "9,000 histograms, `ann`": (lambda: rcs.classify(counts, model="ann"), all_s),
            "9,000 histograms, `knn`": (lambda: rcs.classify(counts, model="knn"), all_s),
        }
        rows = []
        for name, (call, theirs) in jobs.items():
            call()
            ours = seconds(call)
            rows.append([name, 1e3 * ours, 1e3 * theirs, theirs / ours])
    print(table(["Classifying", "seaspike, ms", "scikit-learn KNN, ms", "Ratio"], rows))
    print("\nThe KNN has k = 5, the L1 distance and 21,000 references, and is given histograms.")
    print(f"Simulating the 30,000-histogram benchmark takes {seconds(rcs.simulate):.2f} s.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
