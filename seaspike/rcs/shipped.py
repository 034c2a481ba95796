"""Running the shipped models. Each public function is the `Predict` of the model of its name."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from seaspike import networks
from seaspike.rcs.features import as_shares, features
from seaspike.rcs.model import softmax
from seaspike.rcs.neighbours import Neighbours

Shares = NDArray[np.float32]
Real = NDArray[np.float64]


def default(shares: Shares, observations: Real, range_m: Real) -> Real:
    return softmax(networks.shipped("rcs_default")(features(shares, observations, range_m)))


def knn(shares: Shares, *_: Real) -> Real:
    return _neighbours()(shares)


def ann(shares: Shares, *_: Real) -> Real:
    return softmax(networks.shipped("rcs_ann")(shares))


@cache
def _neighbours() -> Neighbours:
    with np.load(networks.WEIGHTS / "rcs_knn.npz") as references:
        return Neighbours(as_shares(references["counts"])[0], references["label"])
