"""``seaspike train shape``: the default shape network, and the two of Zhao et al."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from seaspike.clutter.shape_histograms import AMPLITUDE_BINS, LOG_POWER_FEATURES
from seaspike_models.export import export
from seaspike_models.fitting import fit
from seaspike_models.shape import paper, seas
from seaspike_models.shape.layers import perceptron


def train(out: Path, seed: int, quick: bool) -> None:
    """Write shape.onnx, shape_ann.onnx and shape_bpnn.onnx."""
    torch.set_num_threads(1)  # faster for networks this small, and the sums keep their order
    export(
        default_network(4000 if quick else 400_000, seed), LOG_POWER_FEATURES, out / "shape.onnx"
    )

    shapes = np.concatenate(list(paper.training_sets().values()))
    rng = np.random.default_rng(seed)
    data = paper.histograms(shapes[::4], 1, rng) if quick else paper.histograms(shapes, 10, rng)
    for name, design in {"ann": paper.ANN, "bpnn": paper.BPNN}.items():
        export(paper.trained(design, data, seed), AMPLITUDE_BINS, out / f"shape_{name}.onnx")


def default_network(examples: int, seed: int) -> nn.Module:
    """Train the default network on that many simulated seas."""
    features, shapes = map(torch.from_numpy, seas.examples(examples, np.random.default_rng(seed)))
    torch.manual_seed(seed)
    model = perceptron(features, (96, 64, 32), nn.SiLU)
    fit(
        model,
        _relative_error,
        (features, shapes[:, None]),
        epochs=20,
        seed=seed,
        batch_size=512,
        learning_rate=4e-3,
        weight_decay=0.02,
    )
    return model


def _relative_error(log_estimate: Tensor, shape: Tensor) -> Tensor:
    """This loss answers doubt with a spikier sea, which errs towards fewer false alarms."""
    return (log_estimate.exp() / shape - 1).abs().mean()
