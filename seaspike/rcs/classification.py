"""`classify`, and what it returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import SettingError
from seaspike.rcs import checks
from seaspike.rcs.catalogue import ModelChoice, load_model
from seaspike.rcs.histograms import Bins

_TARGETS_AT_ONCE = 256  # so that a network's layers stay in the processor's cache


@dataclass(frozen=True)
class Classification:
    """The answer for one target; or for a batch, with a leading axis on each per-target field."""

    model: str
    classes: tuple[str, ...]
    probabilities: NDArray[np.float64]
    """One for each of `classes`."""
    range_used: bool
    counts: NDArray[Any]
    """The histogram that was classified."""
    bins: Bins

    @property
    def label(self) -> Any:
        """The likeliest class's index: an int, or an array for a batch."""
        best = self.probabilities.argmax(axis=-1)
        return best if best.ndim else int(best)

    @property
    def class_name(self) -> Any:
        """Its name: a string, or a list for a batch."""
        if self.probabilities.ndim == 1:
            return self.classes[self.label]
        return [self.classes[label] for label in self.label.tolist()]

    def to_dict(self, histogram: bool = False) -> dict[str, Any]:
        """The JSON form, with the histogram if asked."""
        answer = {
            "model": self.model,
            "label": np.asarray(self.label).tolist(),
            "class_name": self.class_name,
            "classes": list(self.classes),
            "probabilities": self.probabilities.round(8).tolist(),
            "range_used": self.range_used,
        }
        if histogram:
            answer["counts"] = self.counts.tolist()
            answer["bin_edges_dbsm"] = self.bins.edges_dbsm.tolist()
        return answer


def classify(
    counts: ArrayLike | None = None,
    range_m: ArrayLike | None = None,
    model: ModelChoice = None,
    *,
    rcs_dbsm: ArrayLike | None = None,
    observations: ArrayLike | None = None,
) -> Classification:
    """Say which of a model's classes a target is, from the histogram of its RCS.

    Give one of:

    - `counts`: (100,) or (targets, 100), in the model's bins; -60 to 40 dBsm for those shipped.
      They may be normalised, and `observations` then says how many they were made from.
    - `rcs_dbsm`: the observations themselves, as one series or one a target.

    `range_m`, one or one a target, makes the default model more accurate; others have no use
    for it. `model` is "default", the paper's "knn" or "ann", or the path of your own.

    The shipped models know six flat plates, and call anything else one of the six.
    """
    chosen = load_model(model)
    if counts is not None and rcs_dbsm is None:
        histograms = checks.given_histograms(counts, chosen)
    elif rcs_dbsm is not None and counts is None:
        if observations is not None:
            raise SettingError("observations is for a normalised histogram; a series has its own")
        histograms = checks.observed_histograms(rcs_dbsm, chosen)
    else:
        raise SettingError("give either counts or rcs_dbsm")
    with np.errstate(over="ignore"):
        totals = histograms.sum(axis=-1, dtype=np.float64)
    checks.require_content(histograms, totals, chosen)
    sizes = checks.observation_counts(histograms, totals, observations, chosen)
    ranges = checks.ranges(range_m, totals, chosen)

    rows, totals = histograms.reshape(-1, chosen.bins.count), totals.reshape(-1, 1)
    probabilities = np.empty((len(rows), len(chosen.classes)))
    for first in range(0, len(rows), _TARGETS_AT_ONCE):
        part = slice(first, first + _TARGETS_AT_ONCE)
        shares = (rows[part] / totals[part]).astype(np.float32, order="C")
        probabilities[part] = chosen.predict(shares, sizes[part], ranges[part])
    return Classification(
        chosen.name,
        chosen.classes,
        probabilities.reshape(*histograms.shape[:-1], -1),
        range_m is not None and chosen.range_span_m is not None,
        histograms,
        chosen.bins,
    )
