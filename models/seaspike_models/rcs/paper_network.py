"""The network of Coşkun and Bilicz, trained as they describe."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from seaspike.rcs.features import as_shares
from seaspike.rcs.plates import BENCHMARK_SHAPES
from seaspike_models.fitting import fit

HALVING_EPOCHS, PATIENCE = 50, 10
# The paper gives none of these.
BATCH, VALIDATION_SHARE = 256, 0.1
OPTIMISERS = {"adam": (torch.optim.Adam, 3e-3), "sgd": (torch.optim.SGD, 0.1)}


@dataclass(frozen=True)
class Design:
    """A point of the paper's grid. The default is the paper's choice."""

    neurons: int = 30
    layers: int = 5
    optimiser: str = "adam"


class PaperNetwork(nn.Module):
    """Shares to logits, through standardisation and dense ReLU layers."""

    def __init__(self, design: Design, sample: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(sample.mean(dim=0))
        self.scale = nn.Buffer(sample.std(dim=0).clamp(min=1e-3))  # some bins are always empty
        widths = [sample.shape[1]] + [design.neurons] * design.layers
        self.hidden = nn.ModuleList(map(nn.Linear, widths[:-1], widths[1:]))
        self.last = nn.Linear(design.neurons, len(BENCHMARK_SHAPES))

    def forward(self, shares: Tensor) -> Tensor:
        state = (shares - self.mean) / self.scale
        for layer in self.hidden:
            state = layer(state).relu()
        logits: Tensor = self.last(state)
        return logits

    @torch.no_grad()
    def probabilities(self, counts: NDArray[np.int32]) -> NDArray[np.float32]:
        """A row for each histogram."""
        return self.forward(torch.from_numpy(as_shares(counts)[0])).softmax(dim=1).numpy()


def fit_paper_network(
    versions: list[NDArray[np.int32]],
    labels: NDArray[np.intp],
    design: Design,
    epochs: int,
    seed: int,
) -> PaperNetwork:
    """Train until the validation loss stops falling, and keep the best epoch.

    Each of `versions` holds a histogram of every target. Targets are held out with all of theirs.
    """
    torch.manual_seed(seed)
    shares = torch.stack([torch.from_numpy(as_shares(counts)[0]) for counts in versions])
    order, held = torch.randperm(len(labels)), round(VALIDATION_SHARE * len(labels))
    validation, training = (
        (shares[:, rows].flatten(0, 1), torch.from_numpy(labels)[rows].repeat(len(versions)))
        for rows in (order[:held], order[held:])
    )
    network = PaperNetwork(design, training[0])
    kind, learning_rate = OPTIMISERS[design.optimiser]
    fit(
        network,
        cross_entropy,
        training,
        epochs=epochs,
        seed=None,
        batch_size=BATCH,
        batching=torch.split,
        learning_rate=learning_rate,
        optimiser_kind=kind,
        # Rounded, or an epoch's first batch could fall a hair short of that epoch.
        schedule=lambda done: 0.5 ** (round(done * epochs, 6) // HALVING_EPOCHS),
        validation=validation,
        patience=PATIENCE,
    )
    return network
