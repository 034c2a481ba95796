"""Figures 6 and 7 and Table 2: the training sets, activations and architectures."""

from time import process_time

import numpy as np
import torch
from torch import Tensor, nn

from seaspike_models.cfar_paper.run import Run
from seaspike_models.report import figure, progress, table
from seaspike_models.shape import paper

Data = tuple[Tensor, Tensor]

# Each with the paper's training error.
ACTIVATIONS = {nn.Sigmoid: 0.0753, nn.Tanh: 0.0795, nn.ReLU: 0.0649, nn.LeakyReLU: 0.0643}
HIDDEN = ((10,), (30,), (100,), (200,), (100, 10), (200, 50), (100, 50, 10))


def network_study(run: Run) -> str:
    """Train each design on sets A to D together."""
    sets = paper.training_sets()
    shapes = np.concatenate(list(sets.values()))[:: run.size(1, 24)]
    training = paper.histograms(shapes, run.size(2, 1), run.rng)
    held_out = paper.histograms(shapes, 1, run.rng)

    paper.trained(paper.BPNN, (held_out[0][:2], held_out[1][:2]), 0)  # loads torch's lazy parts
    activations = [
        (kind.__name__, printed, *_score(paper.Design((500,), kind), training, held_out))
        for kind, printed in progress(list(ACTIVATIONS.items()), "Activations")
    ]
    names = ["-".join(map(str, hidden)) for hidden in HIDDEN]
    scores = np.array(
        [_score(paper.Design(hidden), training, held_out) for hidden in progress(HIDDEN, "Layers")]
    )

    with figure(run.out / "networks.png", 1, 3) as (spread, errors, times):
        for name, members in sets.items():
            spread.plot(np.sort(members), label=f"Set {name}")
        spread.set(title="Training sets", xlabel="Member, in order", ylabel="Shape", yscale="log")
        errors.plot(names, scores[:, :2], "o", label=["Training", "Held out"])
        errors.set(title="Error", xlabel="Hidden layers", ylabel="RMSE of ln shape")
        times.bar(names, scores[:, 2])
        times.set(title="Training time", xlabel="Hidden layers", ylabel="CPU seconds")
        spread.legend()
        errors.legend()
        for axes in (errors, times):
            axes.tick_params("x", labelrotation=45)

    measured = ["Training RMSE", "Held-out RMSE", "CPU seconds"]
    return "\n\n".join(
        [
            f"{len(training[0]):,} histograms to train on and {len(held_out[0]):,} held out.",
            "![Training sets and architectures](networks.png)",
            table(["Activation, 500 neurons", "Paper's RMSE", *measured], activations),
            table(
                ["Hidden layers", *measured],
                [(name, *score) for name, score in zip(names, scores, strict=True)],
            ),
        ]
    )


def _score(design: paper.Design, training: Data, held_out: Data) -> tuple[float, float, float]:
    start = process_time()
    model = paper.trained(design, training, seed=0)
    seconds = process_time() - start
    with torch.no_grad():
        seen, unseen = ((model(x) - y).square().mean().sqrt() for x, y in (training, held_out))
    return seen.item(), unseen.item(), seconds
