"""`seaspike rcs train`: learn users' own classes from measured series. It needs no torch."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from seaspike.rcs.features import as_shares, features, standardisation
from seaspike.rcs.files import windows
from seaspike.rcs.histograms import Bins
from seaspike.rcs.learned import Learned
from seaspike.rcs.measurements import ZERO_DBSM
from seaspike.rcs.model import MOST_OBSERVATIONS, softmax
from seaspike.rcs.neighbours import Neighbours
from seaspike.rcs.options import Lesson
from seaspike_models.rcs.series import Group, choose_window, folds, read_classes
from seaspike_models.report import progress

HIDDEN, EPOCHS, PENALTY = (64, 64), 15, 0.03
WINDOWS_A_CLASS, TESTED_A_CLASS = 3000, 1000
OTHER_LENGTHS = 0.3  # of the training windows, so that a shorter or a whole series is known too
MARGIN_DB = 5


@dataclass(frozen=True)
class Outcome:
    """The model, and how models made like it did on what they had not seen."""

    learned: Learned
    folds: int
    by_stretch: list[str]
    """The classes that had one file, which was divided."""
    confusion: dict[str, NDArray[np.intp]]
    """For "network" and "KNN": held-out windows, by true class and the class called."""


def learn(folder: Path, lesson: Lesson) -> Outcome:
    """Hold out each fold in turn, then learn from everything."""
    classes = read_classes(folder, lesson)
    window = choose_window(classes, lesson.window)
    everything = [[series for file in files for series in file] for files in classes.values()]
    blank = Learned(tuple(classes), _span(everything), window, [])
    rng, parts = np.random.default_rng(lesson.seed), folds(classes, window)

    truth, logits, votes = [], [], []
    for held in progress(parts, "Holding out"):
        others = [part for part in parts if part is not held]
        known = [[s for group in groups for s in group] for groups in zip(*others, strict=True)]
        counts, labels = _training_windows(known, blank, lesson.noise_db, rng)
        tested, true = _test_windows(held, blank)
        shares, totals = as_shares(tested)
        truth.append(true)
        logits.append(_fit(counts, labels, blank, lesson.seed).logits(shares, totals))
        votes.append(Neighbours(as_shares(counts)[0], labels)(shares))
    true = np.concatenate(truth)

    final = _fit(*_training_windows(everything, blank, lesson.noise_db, rng), blank, lesson.seed)
    temperature = np.float32(_temperature(np.vstack(logits), true))
    final.layers[-1] = final.layers[-1][0] / temperature, final.layers[-1][1] / temperature
    confusion = {}
    for name, scores in (("network", logits), ("KNN", votes)):
        pairs = true * len(classes) + np.vstack(scores).argmax(axis=1)
        confusion[name] = np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)
    by_stretch = [name for name, files in classes.items() if len(files) == 1]
    return Outcome(final, len(parts), by_stretch, confusion)


def _span(classes: list[Group]) -> Bins:
    """Bins that hold nearly all of every class, whatever a stray value does."""
    values = (np.concatenate(group) for group in classes)
    ends = [
        np.quantile(v[v > ZERO_DBSM] if v.max() > ZERO_DBSM else v, [0.002, 0.998]) for v in values
    ]
    return Bins(float(np.floor(np.min(ends)) - MARGIN_DB), float(np.ceil(np.max(ends)) + MARGIN_DB))


def _training_windows(
    classes: list[Group], blank: Learned, noise_db: float, rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """As many random windows of each class, half of them with noise."""
    counts = []
    for group in classes:
        lengths = np.array([len(series) for series in group])
        for chosen in rng.choice(len(group), WINDOWS_A_CLASS, p=lengths / lengths.sum()):
            series, length = group[chosen], blank.window
            if rng.random() < OTHER_LENGTHS:
                length = round(length / 4 * (4 * len(series) / length) ** rng.random())
            start = rng.integers(len(series) - length + 1)
            values = series[start : start + length]
            if length > 4 * MOST_OBSERVATIONS:
                values = rng.choice(values, 4 * MOST_OBSERVATIONS)
            if rng.random() < 0.5:
                values = values + rng.normal(0, noise_db * rng.random(), len(values))
            counts.append(blank.bins.histograms(values[None]))
    return np.vstack(counts), np.repeat(np.arange(len(classes)), WINDOWS_A_CLASS)


def _test_windows(
    classes: list[Group], blank: Learned
) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Windows end to end, thinned evenly where there are very many."""
    counts = []
    for group in classes:
        cut = np.vstack([windows(series, blank.window) for series in group])
        counts.append(blank.bins.histograms(cut[:: -(-len(cut) // TESTED_A_CLASS)]))
    return np.vstack(counts), np.repeat(np.arange(len(classes)), [len(c) for c in counts])


def _fit(counts: NDArray[np.int32], labels: NDArray[np.intp], blank: Learned, seed: int) -> Learned:
    inputs = features(*as_shares(counts), np.full(len(counts), np.nan))
    mean, scale = standardisation(inputs, blank.bins.count)
    network = MLPClassifier(HIDDEN, alpha=PENALTY, max_iter=EPOCHS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((inputs - mean) / scale, labels)
    layers = list(zip(network.coefs_, network.intercepts_, strict=True))
    weights, biases = layers[0]
    layers[0] = weights / scale[:, None], biases - (mean / scale) @ weights
    if len(blank.classes) == 2:  # scikit-learn then has one logit, the second class's
        weights, biases = layers[-1]
        layers[-1] = np.hstack([0 * weights, weights]), np.hstack([0 * biases, biases])
    return replace(blank, layers=layers)


def _temperature(logits: NDArray[np.float32], labels: NDArray[np.intp]) -> float:
    """The softening that best fits held-out windows. So few are no ground for sharpening."""

    def loss(temperature: float) -> float:
        right = softmax(logits / temperature)[np.arange(len(labels)), labels]
        return float(-np.log(right + 1e-12).mean())

    return float(minimize_scalar(loss, bounds=(1, 100)).x)
