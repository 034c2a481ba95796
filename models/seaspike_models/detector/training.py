"""Training the detector's network on simulated scenes."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from seaspike.clutter.factors import FEATURES, LEVELS_AT, OUTPUTS, WEIGHTS
from seaspike.clutter.network import WIDEST, Network
from seaspike.kernels.threads import cores
from seaspike_models.detector.labels import Examples, join, simulate
from seaspike_models.fitting import fit
from seaspike_models.report import progress

SCENES, PARTS, EPOCHS = 128_000, 16, 36
WIDTH = 128
TEMPER = 0.6
# The lowest rates are extrapolated far, and their large errors would drown the others.
PFA_WEIGHTS = torch.tensor([1, 1, 1, 1, 0.7, 0.3, 0.15, 0.1] * len(WEIGHTS))


class FactorNetwork(nn.Module):
    """``Network``, in the form that is trained."""

    centre: Tensor
    spread: Tensor

    def __init__(self, inputs: Tensor, typical: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", inputs.mean(0))
        self.register_buffer("spread", inputs.std(0) + 1e-3)
        self.first = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.SiLU())
        self.rest = nn.Sequential(
            nn.Linear(WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU()
        )
        self.last = nn.Linear(FEATURES + WIDTH, OUTPUTS)
        with torch.no_grad():
            self.last.weight.mul_(0.1)
            self.last.bias.copy_(typical)

    def forward(self, inputs: Tensor) -> Tensor:
        scaled = ((inputs - self.centre) / self.spread).clamp(-WIDEST, WIDEST)
        hidden = self.first(scaled)
        outputs: Tensor = self.last(torch.cat([scaled, hidden + self.rest(hidden)], 1))
        return outputs

    def for_serving(self) -> Network:
        layers = (layer for layer in self.modules() if isinstance(layer, nn.Linear))
        stacked = (torch.vstack([layer.weight.T, layer.bias]) for layer in layers)
        parts = torch.stack([self.centre, self.spread]), *stacked
        return Network(*(part.detach().contiguous().numpy() for part in parts))


def loss(
    outputs: Tensor, log_factors: Tensor, slopes: Tensor, log_levels: Tensor, spikiness: Tensor
) -> Tensor:
    """Least when the false alarm rate, averaged over the seas that look alike, is the one asked.

    With r the rate over the request, r - log(r) is least at a mean r of 1. That would let the
    worst of those seas set the threshold for all, so r is tempered by a power below 1, and far
    above the request the curve goes on straight.
    """
    log_ratio = TEMPER * slopes * (log_factors - outputs[:, :LEVELS_AT])
    capped = log_ratio.clamp(max=2)
    rate = capped.exp() * (1 + log_ratio - capped) - log_ratio - 1
    level = nn.functional.smooth_l1_loss(outputs[:, LEVELS_AT:-1], log_levels, beta=0.3)
    shape = nn.functional.smooth_l1_loss(outputs[:, -1], spikiness, beta=0.05)
    return (rate * PFA_WEIGHTS).mean() / TEMPER**2 + 2 * level + 0.5 * shape


def simulate_on_cores(seed: int) -> Examples:
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        parts = [pool.submit(simulate, SCENES // PARTS, (seed, part)) for part in range(PARTS)]
        return join(part.result() for part in progress(parts, "Simulating seas"))


def fit_network(data: Examples, epochs: int, seed: int) -> FactorNetwork:
    tensors = [torch.from_numpy(column) for column in data]
    inputs, log_factors, _, log_levels, spikiness = tensors
    torch.manual_seed(seed)
    typical = torch.cat([log_factors, log_levels, spikiness[:, None]], 1).median(0).values
    network = FactorNetwork(inputs, typical)
    fit(network, loss, tensors, epochs=epochs, seed=seed, batch_size=512, weight_decay=0.03)
    return network


def train(out: Path, seed: int, quick: bool) -> None:
    """Write ``out/detector.npz``."""
    data = simulate(300, (seed,)) if quick else simulate_on_cores(seed)
    network = fit_network(data, 3 if quick else EPOCHS, seed).for_serving()
    out.mkdir(parents=True, exist_ok=True)
    np.savez(partial := out / "detector.partial.npz", **network._asdict())
    partial.replace(out / "detector.npz")
