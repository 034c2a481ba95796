"""`seaspike rcs train`: learn users' own classes from measured series. It needs no torch."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from seaspike.rcs import dense
from seaspike.rcs.envelope import Envelope
from seaspike.rcs.features import as_shares, quantiles_dbsm, standardisation, unranged_features
from seaspike.rcs.files import windows
from seaspike.rcs.histograms import Bins
from seaspike.rcs.learned import Learned
from seaspike.rcs.model import softmax
from seaspike.rcs.neighbours import Neighbours
from seaspike.rcs.options import TrainOptions
from seaspike_models.rcs.envelopes import Sampler, fit_envelopes
from seaspike_models.rcs.series import Group, choose_window, divide, long_enough
from seaspike_models.rcs.windows import draw_windows, window_lengths
from seaspike_models.report import progress

HIDDEN, EPOCHS, PENALTY = (64, 64), 15, 0.03
WINDOWS_A_CLASS, TESTED_A_CLASS = 3000, 1000
OTHER_LENGTHS = 0.5  # of the training windows, so that a shorter or a whole series is known too
OFFSET_REACH = 1.3  # a network is least sure at the edge of what it was shown
MARGIN_DB = 5
FLOOR_DBSM = -200.0  # what is lower stands for no echo at all

Counts = NDArray[np.int32]
Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Outcome:
    """The model, and how models made like it did on windows that they had not seen."""

    learned: Learned
    folds: int
    by_stretch: list[str]
    """The classes that had one file, which was divided."""
    too_short: int
    """Series that were passed over."""
    confusion: dict[str, Labels]
    """For "network" and "KNN": by true class and the class called."""
    miscalibrated_accuracy: float
    """The network's, on the same windows made too high and too low by ``offset_db``."""
    rejected: NDArray[np.float64]
    """The share of each class that is outside the envelope of all the others."""


def learn(measured: dict[str, list[Group]], options: TrainOptions) -> Outcome:
    """Hold out each fold in turn, then learn from everything. A class has a group for each file."""
    window = choose_window(measured, options.window)
    classes, too_short = long_enough(measured, window)
    everything = [[series for file in files for series in file] for files in classes.values()]
    bins, folds = _span(everything, options.offset_db), divide(classes, window)
    rng = np.random.default_rng(options.seed)
    sampler = Sampler(window_lengths(window, everything), bins, options, rng)
    envelope, fold_envelopes = fit_envelopes(everything, folds, sampler)

    truth, logits, votes, miscalibrated, rejected = [], [], [], [], []
    for at in progress(range(len(folds)), "Holding out"):
        counts, labels = _training_windows(folds[at].known, window, sampler)
        layers = _fit(counts, labels, options.seed)
        rcs_dbsm, true = _test_windows(folds[at].held, window)
        tested = bins.histograms(rcs_dbsm)
        truth.append(true)
        logits.append(dense.run(layers, unranged_features(tested)))
        votes.append(Neighbours(as_shares(counts)[0], labels)(as_shares(tested)[0]))
        rejected.append(_outside_other_classes(tested, true, fold_envelopes[at], bins))
        for offset_db in (-options.offset_db, options.offset_db):
            inputs = unranged_features(bins.histograms(rcs_dbsm + offset_db))
            miscalibrated.append(dense.run(layers, inputs).argmax(axis=1) == true)
    true = np.concatenate(truth)

    layers = _fit(*_training_windows(everything, window, sampler), options.seed)
    temperature = np.float32(_temperature(np.vstack(logits), true))
    layers[-1] = layers[-1][0] / temperature, layers[-1][1] / temperature
    return Outcome(
        Learned(tuple(classes), bins, window, layers, envelope),
        len(folds),
        [name for name, files in classes.items() if len(files) == 1],
        too_short,
        {"network": _confusion(np.vstack(logits), true), "KNN": _confusion(np.vstack(votes), true)},
        float(np.concatenate(miscalibrated).mean()),
        np.bincount(true, np.concatenate(rejected)) / np.bincount(true),
    )


def _span(classes: list[Group], offset_db: float) -> Bins:
    """Bins that hold nearly all of every class, whatever a stray value does."""
    values = (np.concatenate(group) for group in classes)
    ends = [
        np.quantile(v[v > FLOOR_DBSM] if v.max() > FLOOR_DBSM else v, [0.002, 0.998])
        for v in values
    ]
    margin_db = MARGIN_DB + offset_db
    return Bins(float(np.floor(np.min(ends) - margin_db)), float(np.ceil(np.max(ends) + margin_db)))


def _training_windows(classes: list[Group], window: int, sampler: Sampler) -> tuple[Counts, Labels]:
    """As many random windows of each class, each with a calibration error."""
    options, lengths, rng = sampler.options, sampler.lengths, sampler.rng
    shares = OTHER_LENGTHS / len(lengths) + (1 - OTHER_LENGTHS) * (lengths == window)
    numbers = rng.multinomial(WINDOWS_A_CLASS, shares)
    counts = []
    for group in classes:
        for length, number in zip(lengths, numbers, strict=True):
            offsets_db = OFFSET_REACH * options.offset_db * rng.uniform(-1, 1, number)
            counts.append(
                draw_windows(group, length, offsets_db, options.noise_db, sampler.bins, rng)
            )
    return np.vstack(counts), np.repeat(np.arange(len(classes)), WINDOWS_A_CLASS)


def _test_windows(classes: list[Group], window: int) -> tuple[NDArray[np.float64], Labels]:
    """Windows end to end, thinned evenly where there are very many."""
    kept = []
    for group in classes:
        cut = np.vstack([windows(series, window) for series in group])
        kept.append(cut[:: -(-len(cut) // TESTED_A_CLASS)])
    return np.vstack(kept), np.repeat(np.arange(len(classes)), [len(cut) for cut in kept])


def _fit(counts: Counts, labels: Labels, seed: int) -> list[dense.Layer]:
    inputs = unranged_features(counts)
    mean, scale = standardisation(inputs, counts.shape[1])
    network = MLPClassifier(HIDDEN, alpha=PENALTY, max_iter=EPOCHS, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((inputs - mean) / scale, labels)
    layers = list(zip(network.coefs_, network.intercepts_, strict=True))
    if len(network.classes_) == 2:  # scikit-learn then has one logit, the second class's
        weights, biases = layers[-1]
        layers[-1] = np.hstack([0 * weights, weights]), np.hstack([0 * biases, biases])
    return dense.absorb_scaling(layers, mean, scale)


def _outside_other_classes(
    counts: Counts, labels: Labels, envelope: Envelope, bins: Bins
) -> NDArray[np.bool_]:
    """Whether a model that lacked a window's class would call it unknown, whatever it guessed."""
    quantiles, totals = quantiles_dbsm(unranged_features(counts), bins), as_shares(counts)[1]
    outside = np.ones(len(labels), bool)
    for other in np.unique(labels):
        held = envelope.holds(quantiles, totals, np.full_like(labels, other))
        outside &= (labels == other) | ~held
    return outside


def _confusion(scores: NDArray[np.floating], labels: Labels) -> Labels:
    classes = scores.shape[1]
    pairs = labels * classes + scores.argmax(axis=1)
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def _temperature(logits: NDArray[np.float32], labels: Labels) -> float:
    """The softening that best fits held-out windows. So few are no ground for sharpening."""

    def loss(temperature: float) -> float:
        right = softmax(logits / temperature)[np.arange(len(labels)), labels]
        return float(-np.log(right + 1e-12).mean())

    return float(minimize_scalar(loss, bounds=(1, 100)).x)
