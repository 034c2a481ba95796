"""Sections 3.4 and 4 of the paper: the final models, and three approaches to noise."""

import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import auc, confusion_matrix, roc_curve
from sklearn.model_selection import KFold

from seaspike.rcs.classification import classify
from seaspike.rcs.features import as_shares
from seaspike.rcs.neighbours import Neighbours
from seaspike.rcs.plates import BENCHMARK_SHAPES
from seaspike_models.rcs.evaluation import accuracy
from seaspike_models.rcs.paper_network import OPTIMISERS, Design, fit_paper_network
from seaspike_models.rcs.study import Study
from seaspike_models.report import figure, progress, table

Counts = NDArray[np.int32]
Predict = Callable[[Counts], NDArray[Any]]
Learn = Callable[[list[Counts], NDArray[np.intp]], Predict]

NEURONS, LAYERS = (10, 15, 20, 30), (3, 4, 5)
# Training and prediction, from Tables 3 and 5.
PRINTED_SECONDS: dict[str, dict[str, tuple[object, float]]] = {
    "KNN": {"Baseline": ("", 0.33), "Naive": ("", 0.34), "Enrichment": ("", 1.43)},
    "Network": {"Baseline": (169.09, 0.62), "Naive": (167.41, 0.71), "Enrichment": (427.14, 0.99)},
}


def knn(versions: list[Counts], labels: NDArray[np.intp]) -> Predict:
    """The paper's final KNN."""
    vote = Neighbours(as_shares(np.vstack(versions))[0], np.tile(labels, len(versions)))
    return lambda counts: vote(as_shares(counts)[0])


def network(design: Design, epochs: int) -> Learn:
    """A way to learn the paper's network."""
    return lambda versions, labels: (
        fit_paper_network(versions, labels, design, epochs, 0).probabilities
    )


def network_search(study: Study) -> str:
    """Table 4's grid on one fold of the training set, then the paper's choice on all five."""
    folds = [(study.train[a], study.train[b]) for a, b in KFold(5).split(study.train)]

    def score(learn: Learn, known: NDArray[np.intp], held: NDArray[np.intp]) -> float:
        predict = learn([study.clean[known]], study.labels[known])
        return accuracy(predict(study.clean[held]), study.labels[held])

    rows = []
    for optimiser, layers in progress(list(product(OPTIMISERS, LAYERS)), "Network grid"):
        learners = (network(Design(n, layers, optimiser), study.size.grid_epochs) for n in NEURONS)
        rows.append([optimiser, layers, *(score(learn, *folds[0]) for learn in learners)])
    final = network(Design(), study.size.epochs)
    scores = [score(final, *fold) for fold in progress(folds, "Five folds")]
    grid = table(["Optimiser", "Layers", *(f"{n} neurons" for n in NEURONS)], rows)
    return (
        f"{grid}\n\nThe grid had {study.size.grid_epochs} epochs. Trained until it stops, "
        f"the 5 x 30 network scores {np.mean(scores):.1f} ± {np.std(scores):.1f} over five folds "
        "(paper: 82.9 to 84.9)."
    )


def against_noise(study: Study, out: Path) -> str:
    """Figures 6, 7 and 8, confusion matrices, and Tables 3 and 5."""
    truth, levels = study.labels[study.test], study.size.noise_db
    shipped = [accuracy(classify(study.noisy[n][study.test]).probabilities, truth) for n in levels]
    learners = {"KNN": knn, "Network": network(Design(), study.size.epochs)}
    rows, timings, on_clean = [], [], {}
    with figure(out / "noise.png", 1, 2, share=True) as panels:
        for axes, (name, learn) in zip(panels, learners.items(), strict=True):
            on_clean[name], curves, seconds = _approaches(study, learn, name)
            for approach, curve in curves.items():
                axes.plot(levels, curve, "o-", label=approach)
                rows.append([name, approach, *curve])
            for approach, (training, predicting) in seconds.items():
                printed = PRINTED_SECONDS[name][approach]
                timings.append([name, approach, training, printed[0], predicting, printed[1]])
            axes.plot(levels, shipped, "k--", label="seaspike's default, noisy only")
            axes.set(title=name, xlabel="Noise deviation, dB", ylim=(0, 100))
        panels[0].set_ylabel("Accuracy, %")
        panels[0].legend(loc="lower left")
    rows.append(["`default`", "As shipped, noisy only", *shipped])
    on_clean["seaspike's default"] = classify(study.clean[study.test]).probabilities
    _draw_errors(on_clean, truth, out)
    return "\n\n".join(
        (
            table(["Model", "Approach", *(f"{level:g} dB" for level in levels)], rows),
            table(["Model", "Approach", "Training, s", "Paper", "Prediction, s", "Paper"], timings),
        )
    )


def _approaches(
    study: Study, learn: Learn, label: str
) -> tuple[NDArray[Any], dict[str, list[float]], dict[str, tuple[float, float]]]:
    """The baseline's probabilities, each approach's accuracy by noise, and its mean seconds."""
    train, test, truth = study.train, study.test, study.labels[study.test]
    plain, training = _timed(learn, [study.clean[train]], study.labels[train])
    plain(study.clean[:1])  # any compiling is no part of the time
    on_clean, predicting = _timed(plain, study.clean[test])
    scores, times = [], []
    for noisy in progress(list(study.noisy.values()), f"{label} in noise"):
        naive, naive_s = _timed(plain, noisy[test])
        enriched, enrich_s = _timed(learn, [study.clean[train], noisy[train]], study.labels[train])
        both, both_s = _timed(enriched, np.vstack([study.clean[test], noisy[test]]))
        on_noisy = accuracy(both[len(test) :], truth)
        mixed = accuracy(both, np.tile(truth, 2))
        scores.append([accuracy(on_clean, truth), accuracy(naive, truth), mixed, on_noisy])
        times.append([naive_s, enrich_s, both_s])
    names = "Baseline", "Naive", "Enrichment", "Enrichment, noisy only"
    naive_s, enrich_s, both_s = np.mean(times, axis=0)
    seconds = (training, predicting), (training, naive_s), (enrich_s, both_s)
    curves = dict(zip(names, np.transpose(scores).tolist(), strict=True))
    return on_clean, curves, dict(zip(names[:3], seconds, strict=True))


def _timed(function: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def _draw_errors(found: dict[str, NDArray[Any]], truth: NDArray[np.intp], out: Path) -> None:
    classes = range(len(BENCHMARK_SHAPES))
    with figure(out / "roc.png", 1, len(found), share=True) as panels:
        for axes, (name, probabilities) in zip(panels, found.items(), strict=True):
            for label, shape in enumerate(BENCHMARK_SHAPES):
                false, true, _ = roc_curve(truth == label, probabilities[:, label])
                axes.plot(false, true, label=f"{label} {shape}, {auc(false, true):.3f}")
            axes.set(title=name, xlabel="False positive rate", xlim=(-0.01, 0.4), ylim=(0.4, 1.01))
            axes.legend(title="Class, area", loc="lower right")
        panels[0].set_ylabel("True positive rate")
    with figure(out / "confusion.png", 1, len(found), panel=(3.0, 3.0)) as panels:
        for axes, (name, probabilities) in zip(panels, found.items(), strict=True):
            matrix = 100 * confusion_matrix(truth, probabilities.argmax(axis=1), normalize="true")
            axes.imshow(matrix, cmap="Blues", vmin=0, vmax=100)
            for (row, column), share in np.ndenumerate(matrix):
                colour = "white" if share > 50 else "black"
                axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)
            axes.set(title=f"{name}, {accuracy(probabilities, truth):.1f}%", xlabel="Called")
            axes.set(xticks=classes, yticks=classes)
            axes.grid(False)
        panels[0].set_ylabel("True class")
