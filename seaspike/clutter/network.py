"""The network that reads threshold factors from histograms.

It is small and runs at every fit, where a call into onnxruntime would cost more than its sums do.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, inner_kernel, kernel
from seaspike.kernels.logarithm import exp
from seaspike.kernels.vectors import WIDTH, load, store
from seaspike.networks import WEIGHTS

WIDEST = 8  # spreads from its centre that an input is taken as


class Network(NamedTuple):
    """Standardised inputs, three hidden layers, and a linear path beside them.

    A layer is a row of weights for each input, and then a row of biases.
    """

    scaling: Floats  # the inputs' centres and spreads
    first: Floats
    second: Floats
    third: Floats
    last: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """A row of outputs for each row of inputs."""
        return _run(inputs, *self)

    @classmethod
    def load(cls, path: Path) -> "Network":
        with np.load(path) as arrays:
            return cls(**arrays)


@cache
def shipped() -> Network:
    return Network.load(WEIGHTS / "detector.npz")


@kernel
def _run(
    inputs: Floats, scaling: Floats, first: Floats, second: Floats, third: Floats, last: Floats
) -> Floats:
    (rows, features), width = inputs.shape, first.shape[1]
    joined, out = (
        np.empty((rows, features + width), float32),
        np.empty((rows, last.shape[1]), float32),
    )
    one, two, three = (
        np.empty((rows, width), float32),
        np.empty((rows, width), float32),
        np.empty((rows, width), float32),
    )
    for row in range(rows):
        for j in range(features):
            scaled = (inputs[row, j] - scaling[0, j]) / scaling[1, j]
            joined[row, j] = min(max(scaled, float32(-WIDEST)), float32(WIDEST))
    for layer, given, hidden in (first, joined, one), (second, one, two), (third, two, three):
        _weigh(layer, given, hidden)
        _silu(hidden)
    for row in range(rows):
        for j in range(width):
            joined[row, features + j] = one[row, j] + three[row, j]
    _weigh(last, joined, out)
    return out


@inner_kernel
def _weigh(layer: Floats, inputs: Floats, out: Floats) -> None:
    """Four rows at once, so that each weight is fetched a quarter as often."""
    last = len(out) - 1
    for at in range(0, out.shape[1], WIDTH):
        for i in range(0, len(out), 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = load(layer[-1], at, 0)
            for source in range(len(layer) - 1):
                weights = load(layer[source], at, 0)
                a, b = a + weights * inputs[i, source], b + weights * inputs[j, source]
                c, d = c + weights * inputs[k, source], d + weights * inputs[m, source]
            for row, sums in (i, a), (j, b), (k, c), (m, d):
                store(out[row], at, sums)


@inner_kernel
def _silu(values: Floats) -> None:
    for row in range(len(values)):
        for j in range(values.shape[1]):
            x = values[row, j]
            size = abs(x) if abs(x) < float32(80) else float32(80)
            values[row, j] = x / (float32(1) + exp(-size if x > 0 else size))
