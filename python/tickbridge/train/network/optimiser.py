"""Adam with gradient clipping, on all of a network's weights as one vector.

For networks this small, `torch.optim` and `clip_grad_norm_` spend more time on each tensor's
bookkeeping than on arithmetic, and importing them adds a second or more to the start.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tickbridge.errors import BridgeError
from tickbridge.train.network.backend import assign, backend_of
from tickbridge.train.network.module import Module

if TYPE_CHECKING:
    from torch import Tensor

BETAS = (0.9, 0.999)
EPSILON = 1e-6


class StepFactors(NamedTuple):
    gradient_scale: float  # which clips it
    step_size: float  # with the first moment's bias correction
    second_scale: float  # the second moment's


class Adam(Module):
    """The network must be on its backend already. `step` needs PyTorch; see also `native`.

    Attributes:
        first: The moments of `weights`, flattened and joined, as is `second`.
    """

    buffers = ("steps", "first", "second")

    def __init__(self, network: Module, max_grad_norm: float) -> None:
        self._max_grad_norm = max_grad_norm
        self.weights = [
            weight
            for weight in network.parameters()
            if len(weight.reshape(-1)) and (isinstance(weight, np.ndarray) or weight.requires_grad)
        ]
        self._sizes = [math.prod(weight.shape) for weight in self.weights]
        self.steps = np.zeros((), np.int64)
        load = backend_of(self.weights[0]).load
        self.first, self.second = (load(np.zeros(sum(self._sizes), np.float32)) for _ in range(2))

    def reset(self) -> None:
        """Forgets the gradients so far, for when the loss becomes another one."""
        for moment in self.state_dict().values():
            assign(moment, np.zeros(()))

    def count_step(self, gradient_norm: float, learning_rate: float) -> StepFactors:
        if not math.isfinite(gradient_norm):
            raise BridgeError(
                "Training has diverged: a gradient is not finite. Lower the learning_rate, and "
                "check the game for huge rewards."
            )
        self.steps += 1
        return StepFactors(
            self._max_grad_norm / max(gradient_norm, self._max_grad_norm),
            learning_rate / (1 - BETAS[0] ** int(self.steps)),
            1 / (1 - BETAS[1] ** int(self.steps)),
        )

    def step(self, losses: Iterable["Tensor"], learning_rate: float) -> float:
        """Takes one step down the sum of the losses, and returns that sum.

        From a generator, only one loss's activations are in memory at a time.
        """
        import torch

        total, gradient = 0.0, torch.zeros_like(self.first)
        for loss in losses:
            gradients = torch.autograd.grad(loss, self.weights, materialize_grads=True)
            gradient += torch.cat([each.flatten() for each in gradients])
            total += loss.item()
        factors = self.count_step(float(torch.linalg.vector_norm(gradient)), learning_rate)
        self.first.lerp_(gradient.mul_(factors.gradient_scale), 1 - BETAS[0])
        self.second.lerp_(gradient.square_(), 1 - BETAS[1])
        change = self.first / (self.second * factors.second_scale).sqrt_().add_(EPSILON)
        for weight, part in zip(self.weights, change.split(self._sizes), strict=True):
            weight.data.sub_(part.view_as(weight), alpha=factors.step_size)
        return total
