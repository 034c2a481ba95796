"""Fitting the envelope of users' classes, by how far held-out windows lie from the rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seaspike.rcs.envelope import Decibels, Envelope, distances_db
from seaspike.rcs.features import quantiles_dbsm, unranged_features
from seaspike.rcs.histograms import Bins
from seaspike.rcs.options import TrainOptions
from seaspike_models.rcs.series import Fold, Group
from seaspike_models.rcs.windows import draw_windows

REFERENCES, TESTED = 128, 100  # windows of each class and length
KEPT = 0.99  # of held-out windows, at the full calibration error
# A few recordings understate how much the next one will differ.
MARGIN, LEAST_LIMIT_DB = 1.1, 0.5
LEVEL_SLACK_DB = 1.5  # beyond the calibration error: a class varies more in level than in shape


@dataclass(frozen=True)
class Sampler:
    """Draws the quantiles of random windows."""

    lengths: NDArray[np.intp]
    bins: Bins
    options: TrainOptions
    rng: np.random.Generator

    def references(self, classes: list[Group]) -> Decibels:
        """(lengths, classes, windows, quantiles)."""
        return self._quantiles(classes, np.zeros(REFERENCES))

    def miscalibrated(self, classes: list[Group]) -> Decibels:
        """The same, too high and too low by the whole calibration error."""
        return self._quantiles(classes, self.options.offset_db * np.resize([-1.0, 1.0], TESTED))

    def _quantiles(self, classes: list[Group], offsets_db: NDArray[np.floating]) -> Decibels:
        counts = [
            draw_windows(group, length, offsets_db, self.options.noise_db, self.bins, self.rng)
            for length in self.lengths
            for group in classes
        ]
        quantiles = quantiles_dbsm(unranged_features(np.vstack(counts)), self.bins)
        return quantiles.reshape(len(self.lengths), len(classes), len(offsets_db), -1)


def fit_envelopes(
    everything: list[Group], folds: list[Fold], sampler: Sampler
) -> tuple[Envelope, list[Envelope]]:
    """The envelope of everything, and of what each fold knows. They share their limits."""
    lengths, slack_db = sampler.lengths, sampler.options.offset_db + LEVEL_SLACK_DB
    references = [sampler.references(fold.known) for fold in folds]
    distances = np.empty((len(lengths), len(everything), len(folds), TESTED))
    for at, fold in enumerate(folds):
        tested = sampler.miscalibrated(fold.held)
        for pair in np.ndindex(distances.shape[:2]):
            distances[*pair, at] = distances_db(tested[pair], references[at][pair], slack_db)
    limits = np.maximum(MARGIN * np.quantile(distances, KEPT, axis=(2, 3)), LEAST_LIMIT_DB)
    # Long windows overlap, so few are independent. No limit may fall faster than sampling error.
    roots = np.sqrt(lengths)[:, None]
    limits = np.maximum.accumulate(limits * roots) / roots
    whole = Envelope(lengths, sampler.references(everything), limits, slack_db)
    return whole, [Envelope(lengths, known, limits, slack_db) for known in references]
