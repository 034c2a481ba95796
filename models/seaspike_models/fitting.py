"""The training loop of every network that learns from a fixed set of examples."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from seaspike_models.report import progress

Loss = Callable[..., Tensor]
Schedule = Callable[[float], float]


@dataclass
class History:
    """Mean loss, one entry an epoch."""

    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)


def warm_cosine(done: float) -> float:
    """Rise over the first 3% of training, then fall to nothing along a half cosine."""
    return min(0.05 + done / 0.03, 1.0) * (1 + math.cos(math.pi * done)) / 2


def near_equal(rows: Tensor, size: int) -> Sequence[Tensor]:
    """Batches of about that size: a last one of a single row would break batch normalisation."""
    return rows.tensor_split(max(1, round(len(rows) / size)))


def fit(
    model: nn.Module,
    loss: Loss,
    data: Sequence[Tensor],
    *,
    epochs: int,
    seed: int | None,
    batch_size: int = 256,
    batching: Callable[[Tensor, int], Sequence[Tensor]] = near_equal,
    learning_rate: float = 3e-3,
    optimiser_kind: Callable[..., torch.optim.Optimizer] = torch.optim.AdamW,
    weight_decay: float = 0.0,
    schedule: Schedule = warm_cosine,
    validation: Sequence[Tensor] | None = None,
    patience: int | None = None,
    label: str = "Training",
) -> History:
    """Train, and leave the model in evaluation mode.

    ``data`` is (inputs, *targets), one row an example, and a batch costs
    ``loss(model(inputs), *targets)``. ``schedule`` maps the fraction of training done to a
    multiple of ``learning_rate``. With ``validation``, the best epoch's weights are kept, and
    training stops once ``patience`` epochs have not bettered them.

    ``seed`` fixes the order and any dropout; None draws on from torch's present state. Call
    ``torch.manual_seed`` before building the model to fix its first weights too.
    """
    if seed is not None:
        torch.manual_seed(seed)
    optimiser = optimiser_kind(
        model.parameters(), learning_rate, weight_decay=weight_decay, fused=True
    )
    history, best = History(), None
    for epoch in progress(range(epochs), label):
        model.train()
        total, batches = 0.0, batching(torch.randperm(len(data[0])), batch_size)
        for batch, rows in enumerate(batches):
            done = (epoch + batch / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = learning_rate * schedule(done)
            cost = _cost(model, loss, [tensor[rows] for tensor in data])
            optimiser.zero_grad()
            torch.autograd.backward(cost)
            optimiser.step()
            total += cost.item()
        history.training.append(total / len(batches))
        model.eval()
        if validation is not None:
            with torch.no_grad():
                history.validation.append(_cost(model, loss, validation).item())
            stale = epoch - history.validation.index(min(history.validation))
            if not stale:
                best = copy.deepcopy(model.state_dict())
            elif stale == patience:
                break
    if best is not None:
        model.load_state_dict(best)
    return history


def _cost(model: nn.Module, loss: Loss, data: Sequence[Tensor]) -> Tensor:
    return loss(model(data[0]), *data[1:])
