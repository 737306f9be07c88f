"""The smallest parts of a network."""

import math

import torch
from torch import Tensor, nn

from tickbridge.train.network.graph import Graph

RELU_GAIN = math.sqrt(2)
_MOST_DEVIATIONS = 5.0
_LEAST_VARIANCE = 1e-8


class Dense(nn.Module):
    """A linear layer over `[rows, inputs]`."""

    def __init__(self, inputs: int, outputs: int, gain: float = RELU_GAIN) -> None:
        super().__init__()
        # The CPU finds a thin matrix's gradient several times faster if its rows are long.
        self._transposed = outputs < inputs
        shape = (outputs, inputs) if self._transposed else (inputs, outputs)
        self.weight = nn.Parameter(nn.init.orthogonal_(torch.empty(shape), gain))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return x.mm(self.weight.T if self._transposed else self.weight).add_(self.bias)

    def write(self, graph: Graph, x: str) -> str:
        weight, bias = graph.weight(lambda: self.weight), graph.weight(lambda: self.bias)
        return graph.op("Gemm", x, weight, bias, transB=int(self._transposed))


class Normaliser(nn.Module):
    """Scales the last axis by the mean and deviation of all that it has been shown."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    shift: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(size, dtype=torch.float64))
        self.register_buffer("variance", torch.zeros(size, dtype=torch.float64))
        self.register_buffer("shift", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def update(self, rows: Tensor) -> None:
        """Takes in `[n, size]`, where n may be 0."""
        if not len(rows):
            return
        rows = rows.double()
        mean = rows.mean(0)
        variance = (rows - mean).square_().mean(0)
        self.count += len(rows)
        share, gap = len(rows) / self.count, mean - self.mean
        self.mean += share * gap
        self.variance += share * (variance - self.variance + (1 - share) * gap * gap)
        self.shift.copy_(self.mean)
        self.scale.copy_((self.variance + _LEAST_VARIANCE).rsqrt())

    def forward(self, x: Tensor) -> Tensor:
        shift, scale = self.shift, self.scale
        if x.ndim > 2:  # The CPU broadcasts a picture's whole row much faster than its 3 channels.
            shift, scale = shift.repeat(x.shape[-2], 1), scale.repeat(x.shape[-2], 1)
        return (x - shift).mul_(scale).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def write(self, graph: Graph, x: str) -> str:
        centred = graph.op("Sub", x, graph.weight(lambda: self.shift))
        scaled = graph.op("Mul", centred, graph.weight(lambda: self.scale))
        return graph.clip(scaled, _MOST_DEVIATIONS)
