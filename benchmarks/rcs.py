"""RCS: classifying beside the paper's KNN, and simulating. Run: python -m benchmarks.rcs

The library's figures are CPU time on one core. The command's and the service's are wall-clock time.
"""

import io
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from scipy.io import savemat
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from seaspike import rcs
from seaspike.rcs.options import TrainOptions
from seaspike.rcs.simulation import benchmark_families, observe
from seaspike.rcs.vessels import name_tracks
from seaspike_models.rcs.measured import learn
from seaspike_models.report import table
from tests.servers import SEASPIKE, Serve

Call = Callable[[], object]


def seconds(call: Call, clock: Callable[[], float] = time.process_time) -> float:
    """The mean over as many calls as fit half a second."""
    start, calls = clock(), 0
    while not calls or clock() - start < 0.5:
        call()
        calls += 1
    return (clock() - start) / calls


def warm_ms(call: Call, clock: Callable[[], float] = time.process_time) -> float:
    call()
    return 1e3 * seconds(call, clock)


def library_table(counts: np.ndarray, range_m: np.ndarray, series: np.ndarray, folder: Path) -> str:
    known = rcs.simulate(3500, seed=1)
    knn = make_pipeline(StandardScaler(), KNeighborsClassifier(5, p=1))
    knn.fit(known.counts, known.label)
    one, many = (1e3 * seconds(partial(knn.predict, rows)) for rows in (counts[:1], counts))
    np.savetxt(file := folder / "counts.csv", counts, "%d", ",")
    jobs: dict[str, tuple[Call, float]] = {
        "1 histogram": (lambda: rcs.classify(counts[0], range_m[0]), one),
        "1 series of 1,000": (lambda: rcs.classify(rcs_dbsm=series[0]), one),
        "9,000 histograms": (lambda: rcs.classify(counts, range_m), many),
        "9,000 histograms, from CSV": (lambda: rcs.classify_file(file), many),
        "9,000 series of 1,000": (lambda: rcs.classify(rcs_dbsm=series), many),
        "9,000 histograms, `ann`": (lambda: rcs.classify(counts, model="ann"), many),
        "9,000 histograms, `knn`": (lambda: rcs.classify(counts, model="knn"), many),
    }
    rows = [
        [name, ms := warm_ms(call), theirs, theirs / ms] for name, (call, theirs) in jobs.items()
    ]
    return table(["Classifying", "seaspike, ms", "scikit-learn KNN, ms", "Ratio"], rows)


def own_model_table(rng: np.random.Generator) -> str:
    def looks(order: int, size: tuple[int, int]) -> np.ndarray:
        return 10 * np.log10(rng.gamma(order, 1, size))

    classes = {str(order): [[row] for row in looks(order, (20, 600))] for order in (1, 3, 9)}
    model = learn(classes, TrainOptions()).learned.model("own")
    counts = model.bins.histograms(np.vstack([looks(order, (500, 300)) for order in (1, 3, 9, 27)]))
    jobs: dict[str, Call] = {
        "Training on 3 classes of 20 series of 600": lambda: learn(classes, TrainOptions()),
        "Naming 1 track": lambda: name_tracks(model, counts[:1]),
        "Naming 2,000 tracks": lambda: name_tracks(model, counts),
    }
    return table(["Your own model", "ms"], [[name, warm_ms(call)] for name, call in jobs.items()])


def interfaces_table(counts: np.ndarray, series: np.ndarray, folder: Path) -> str:
    def saved(write: Callable[[io.BytesIO], object]) -> bytes:
        write(file := io.BytesIO())
        return file.getvalue()

    files = {
        "1 series of 1,000, CSV": saved(lambda f: np.savetxt(f, series[0], header="rcs_dbsm")),
        "1 series of 1,000, MAT": saved(lambda f: savemat(f, {"rcs_dbsm": series[0]})),
        "9,000 histograms, CSV": saved(lambda f: np.savetxt(f, counts, "%d", ",")),
        "9,000 histograms, NumPy": saved(lambda f: np.save(f, counts)),
    }
    kind, rows = {"Content-Type": "application/octet-stream"}, []
    with Serve() as api, httpx.Client(base_url=api.url, headers=kind, trust_env=False) as client:

        def post(content: bytes) -> None:
            client.post("/v1/rcs/classify", content=content, timeout=60).raise_for_status()

        for name, content in files.items():
            (file := folder / "file").write_bytes(content)
            words = [*SEASPIKE, "rcs", "classify", str(file)]
            command = partial(subprocess.run, words, check=True, capture_output=True)
            calls = partial(rcs.classify_file, file), partial(post, content), command
            rows.append([name, *(warm_ms(call, time.perf_counter) for call in calls)])
    return table(["A file of", "Python, ms", "HTTP, ms", "The command, ms"], rows)


def main() -> None:
    rng, asked = np.random.default_rng(0), rcs.simulate(1500, seed=2)
    discs = observe(benchmark_families()["disc"], 9000, rcs.Conditions(), rng)
    series = np.vstack([rcs_dbsm for rcs_dbsm, _ in discs])
    with tempfile.TemporaryDirectory() as folder:
        print(library_table(asked.counts, asked.range_m, series, Path(folder)))
        print(
            "\nThe KNN has k = 5, the L1 distance and 21,000 references, and is given histograms."
        )
        print(f"Simulating the 30,000-histogram benchmark takes {seconds(rcs.simulate):.2f} s.\n")
        print(own_model_table(rng), end="\n\n")
        print(interfaces_table(asked.counts, series, Path(folder)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
