"""The networks of Zhao et al., section 3.2: their training sets and their training."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from seaspike.clutter.shape_histograms import AMPLITUDE_BINS, amplitude_histogram
from seaspike_models.fitting import fit
from seaspike_models.report import progress
from seaspike_models.shape.layers import perceptron

SAMPLES = 5000
EPOCHS = 20


@dataclass(frozen=True)
class Design:
    """A network's hidden layers."""

    hidden: tuple[int, ...]
    activation: type[nn.Module] = nn.ReLU
    batch_norm: bool = True


ANN = Design((100, 10))
BPNN = Design((30,), nn.Sigmoid, batch_norm=False)


def training_sets() -> dict[str, NDArray[np.float64]]:
    """The shapes of sets A to D. The paper does not give D's size."""
    orbit = [0.3]
    while len(orbit) < 2000:
        orbit.append(4 * orbit[-1] * (1 - orbit[-1]))
    return {
        "A": np.linspace(0.1, 30, 2991),
        "B": np.exp(np.arange(np.log(0.1), np.log(30), np.log(1.003))),
        "C": np.r_[0.1:1:0.001, 1:3.5:0.00227, 3.5:10:0.0065, 10:30:0.01],
        "D": 0.1 + 0.9 * np.array(orbit),
    }


def histograms(shapes: NDArray[np.float64], repeats: int, rng: Generator) -> tuple[Tensor, Tensor]:
    """Histograms of 5,000 samples, ``repeats`` for each shape, and the logs of their shapes.

    One in five holds 1 to 5 targets of 10 to 20 dB, for the paper's "small number of targets".
    """
    features = np.empty((len(shapes), repeats, AMPLITUDE_BINS), np.float32)
    for row in progress(range(len(shapes)), "Simulating histograms"):
        shape, size = shapes[row], (repeats, SAMPLES)
        powers = rng.standard_gamma(shape, size, np.float32)
        powers *= rng.standard_exponential(size, np.float32)
        for repeat, power in enumerate(powers):
            if rng.random() < 0.2:
                targets = rng.integers(1, 6)
                power[:targets] += shape * 10 ** rng.uniform(1, 2, targets)
            features[row, repeat] = amplitude_histogram(power)
    logs = np.log(shapes, dtype=np.float32).repeat(repeats)
    return torch.from_numpy(features).flatten(0, 1), torch.from_numpy(logs[:, None])


def trained(design: Design, data: tuple[Tensor, Tensor], seed: int) -> nn.Module:
    """Train for 20 epochs, with the rate falling by 0.3 every five, as in the paper's Table 1.

    The paper takes 120,000 steps. To converge in far fewer, batches are a quarter of its size
    and the first learning rate is ten times its own.
    """
    torch.manual_seed(seed)
    model = perceptron(data[0], design.hidden, design.activation, design.batch_norm)
    fit(
        model,
        nn.MSELoss(),
        data,
        epochs=EPOCHS,
        seed=seed,
        batch_size=250,
        learning_rate=1e-2,
        schedule=lambda done: 0.3 ** int(4 * done),
    )
    return model
