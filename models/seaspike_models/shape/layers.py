"""The one architecture that all the shape networks have: a plain stack of dense layers."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn


class Standardise(nn.Module):
    """Bring each feature to the zero mean and about the unit variance that it has in training."""

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(features.mean(0))
        self.scale = nn.Buffer(1 / (features.std(0) + 1e-3))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale


def perceptron(
    features: Tensor, hidden: Sequence[int], activation: type[nn.Module], batch_norm: bool = False
) -> nn.Sequential:
    """A network from rows like ``features`` to one linear output, the log of the shape."""
    model = nn.Sequential(Standardise(features))
    for inputs, outputs in pairwise([features.shape[1], *hidden]):
        model.append(nn.Linear(inputs, outputs))
        if batch_norm:
            model.append(nn.BatchNorm1d(outputs))
        model.append(activation())
    return model.append(nn.Linear(hidden[-1], 1))
