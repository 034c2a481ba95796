"""Making the default model's confidence right under each condition, not only over their mixture.

A user's plates are all aligned, or all not. A network that hedges between the two is too shy on
the first and too sure on the second. So each histogram gets its own temperature, read from the
network's last state. It changes no label.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from seaspike.rcs.features import as_shares, features
from seaspike.rcs.simulation import simulate
from seaspike_models.rcs.default import WIDTH, Network
from seaspike_models.rcs.evaluation import CONDITIONS

STEPS = 60
GAP_WEIGHT = 100.0  # of the squared calibration error of each condition, beside the log loss
BAND_WIDTH = 0.2
BAND_CENTRES = torch.linspace(0, 1, 6)[:, None]


class Calibrated(nn.Module):
    """The network's logits, each row sharpened or softened."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.weights, self.bias = nn.Parameter(torch.zeros(WIDTH, 1)), nn.Parameter(torch.zeros(1))

    def forward(self, inputs: Tensor) -> Tensor:
        state = self.network.state(inputs)
        logits: Tensor = self.network.last(state)
        return logits * self.sharpness(state)

    def sharpness(self, state: Tensor) -> Tensor:
        """The inverse of the temperature, from 1/e to e."""
        return (state @ self.weights + self.bias).tanh().exp()


def calibrate(network: Network, seed: int, per_class: int = 2000) -> Calibrated:
    """Fit the temperature on new plates: a group for each condition, with and without range."""
    states = []
    with torch.no_grad():
        for at, conditions in enumerate(CONDITIONS.values(), start=1):
            data = simulate(per_class, conditions, seed=seed + at * 2**32)
            for range_m in (data.range_m, data.range_m * np.nan):
                inputs = features(*as_shares(data.counts), range_m)
                states.append(network.state(torch.from_numpy(inputs)))
        state, labels = torch.stack(states), torch.from_numpy(data.label).expand(len(states), -1)
        logits = network.last(state)
        right = (logits.argmax(dim=2) == labels).float()

    model = Calibrated(network)
    optimiser = torch.optim.LBFGS(
        [model.weights, model.bias], max_iter=STEPS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        scaled = (logits * model.sharpness(state)).transpose(1, 2).contiguous()
        confidence = scaled.softmax(dim=1).amax(dim=1, keepdim=True)
        bands = (1 - (confidence - BAND_CENTRES).abs() / BAND_WIDTH).relu()  # which overlap
        gaps = (bands * (confidence - right[:, None])).mean(dim=2).abs().sum(dim=1)
        total: Tensor = cross_entropy(scaled, labels) + GAP_WEIGHT * gaps.square().mean()
        torch.autograd.backward(total)
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return model.eval()
