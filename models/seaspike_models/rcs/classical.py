"""Section 3 of the paper: five scikit-learn classifiers, and the tuning of the best two."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from seaspike_models.rcs.study import Study
from seaspike_models.report import figure, progress, table

FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
ALGORITHMS = {  # each with the paper's accuracy, raw and standardised
    "LDA": (LinearDiscriminantAnalysis(), 39.36, 39.36),
    "KNN": (KNeighborsClassifier(), 81.10, 82.54),
    "CART": (DecisionTreeClassifier(random_state=0), 73.37, 73.22),
    "NB": (GaussianNB(), 37.36, 36.47),
    "SVM": (SVC(), 77.09, 76.90),
}
NEIGHBOURS = range(1, 22, 2)
PENALTIES = (0.1, 0.5, 1.0, 2.0)


def spot_check(study: Study, out: Path) -> str:
    """Tables 1 and 2, and Figure 3."""
    rows, scores = [], {}
    for name in progress(list(ALGORITHMS), "Spot check"):
        classifier, *printed = ALGORITHMS[name]
        size = study.size.svm_targets if name == "SVM" else len(study.train)
        scores[name] = [_folds(c, study, size) for c in (classifier, _standardised(classifier))]
        raw, scaled = (f"{s.mean():.1f} ± {s.std():.1f}" for s in scores[name])
        rows.append([name, f"{size:,}", raw, printed[0], scaled, printed[1]])
    with figure(out / "spot-check.png", 1, 2, share=True) as panels:
        for at, (axes, title) in enumerate(zip(panels, ("Raw", "Standardised"), strict=True)):
            axes.boxplot(
                [pair[at] for pair in scores.values()], tick_labels=list(scores), manage_ticks=False
            )
            printed = [paper[at + 1] for paper in ALGORITHMS.values()]
            axes.plot(range(1, 6), printed, "x", label="paper")
            axes.set(title=title, xticks=range(1, 6), xticklabels=list(scores))
        panels[0].set_ylabel("Accuracy, %")
        panels[0].legend()
    return table(["Algorithm", "Histograms", "Raw", "Paper", "Standardised", "Paper"], rows)


def tuning(study: Study, out: Path) -> str:
    """Figures 4 and 5. The best SVM is then fitted to the whole training set."""
    by_k, size = _knn_by_k(study), study.size.svm_targets
    grid = [(kernel, penalty) for kernel in ("rbf", "sigmoid") for penalty in PENALTIES]
    by_svm = {point: _folds(_svm(*point), study, size).mean() for point in progress(grid, "SVM")}
    with figure(out / "tuning.png", 1, 2) as (left, right):
        left.plot(NEIGHBOURS, by_k, "o-")
        left.set(title="KNN, L1", xlabel="Neighbours", ylabel="Accuracy, %", xticks=NEIGHBOURS)
        for kernel in ("rbf", "sigmoid"):
            right.plot(PENALTIES, [by_svm[kernel, c] for c in PENALTIES], "o-", label=kernel)
        right.set(title=f"SVM, on {size:,} histograms", xlabel="C")
        right.legend()
    best = max(grid, key=by_svm.__getitem__)
    svm = _svm(*best).fit(study.clean[study.train], study.labels[study.train])
    whole = 100 * svm.score(study.clean[study.test], study.labels[study.test])
    svm_name = f"{best[0]}, C = {best[1]:g}"
    rows = [
        ["KNN, best", f"k = {NEIGHBOURS[by_k.argmax()]}", by_k.max(), "k = 5", 82.46],
        ["KNN, the paper's k", "k = 5", by_k[NEIGHBOURS.index(5)], "", ""],
        [f"SVM, best on {size:,}", svm_name, by_svm[best], "rbf, C = 2", 80.03],
        [f"The same on {len(study.train):,}, held-out set", svm_name, whole, "", ""],
    ]
    return table(["Search", "Setting", "Accuracy", "Paper's setting", "Paper"], rows)


def _standardised(classifier: Any) -> Any:
    return make_pipeline(StandardScaler(), classifier)


def _svm(kernel: str, penalty: float) -> Any:
    return _standardised(SVC(kernel=kernel, C=penalty, decision_function_shape="ovo"))


def _folds(classifier: Any, study: Study, size: int) -> NDArray[np.float64]:
    rows = study.train[:size]
    counts = study.clean[rows].astype(float)
    scores: NDArray[np.float64] = cross_val_score(classifier, counts, study.labels[rows], cv=FOLDS)
    return 100 * scores


def _knn_by_k(study: Study) -> NDArray[np.float64]:
    """One search for the most neighbours serves every k."""
    counts, labels = study.clean[study.train].astype(float), study.labels[study.train]
    scores = []
    for known, held in progress(list(FOLDS.split(counts, labels)), "KNN"):
        scaled = StandardScaler().fit(counts[known]).transform(counts)
        search = NearestNeighbors(n_neighbors=max(NEIGHBOURS), p=1).fit(scaled[known])
        nearest = labels[known][search.kneighbors(scaled[held], return_distance=False)]
        votes = np.eye(labels.max() + 1)[nearest].cumsum(axis=1)
        scores.append([np.mean(votes[:, k - 1].argmax(axis=1) == labels[held]) for k in NEIGHBOURS])
    mean: NDArray[np.float64] = np.mean(scores, axis=0)
    return 100 * mean
