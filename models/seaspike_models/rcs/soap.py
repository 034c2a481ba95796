"""The SOAP optimiser (Vyas et al., 2024): Adam, run in the eigenbasis of a matrix's gradients."""

import torch
from torch import Tensor

MOMENTUM, SQUARES, COVARIANCE = 0.95, 0.99, 0.97
REFRESH_STEPS = 40
WEIGHT_DECAY = 0.01


class Soap:
    """The optimiser of one weight matrix."""

    def __init__(self, weight: Tensor) -> None:
        self.weight = weight
        self.steps = 0
        self.momentum, self.squares = torch.zeros_like(weight), torch.zeros_like(weight)
        self.covariances = [torch.zeros(size, size) for size in weight.shape]
        self.bases: list[Tensor] = []

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move the weight by its gradient."""
        gradient = self.weight.grad
        assert gradient is not None
        for covariance, side in zip(self.covariances, (gradient, gradient.T), strict=True):
            covariance.addmm_(side, side.T, beta=COVARIANCE)
        if not self.steps:
            self.bases = [
                torch.linalg.eigh(c.double())[1].flip(1).float() for c in self.covariances
            ]
        elif self.steps < 10 or self.steps % REFRESH_STEPS == 0:  # one step of power iteration
            pairs = zip(self.covariances, self.bases, strict=True)
            self.bases = [torch.linalg.qr(covariance @ basis)[0] for covariance, basis in pairs]
        self.steps += 1

        left, right = self.bases
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        self.squares.lerp_((left.T @ gradient @ right) ** 2, 1 - SQUARES)
        mean = left.T @ self.momentum @ right / (1 - MOMENTUM**self.steps)
        spread = (self.squares / (1 - SQUARES**self.steps)).sqrt() + 1e-9
        self.weight.mul_(1 - learning_rate * WEIGHT_DECAY)
        self.weight.addmm_(left @ (mean / spread), right.T, alpha=-learning_rate)
