"""The layer that every part of a network is made of."""

import math

import numpy as np
from numpy.typing import NDArray

from tickbridge.train.network.backend import Array, assign, to_numpy
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.module import Module

RELU_GAIN = math.sqrt(2)
NEVER = -1e9  # a logit or score that softmax turns into exactly 0, with no NaN


class Dense(Module):
    """A linear layer over `[rows, inputs]`, whose weights begin orthogonal."""

    learned = ("weight", "bias")

    def __init__(
        self, random: np.random.Generator, inputs: int, outputs: int, gain: float = RELU_GAIN
    ) -> None:
        self.inputs, self.outputs = inputs, outputs
        # The CPU finds a thin matrix's gradient several times faster if its rows are long.
        self.is_transposed = outputs < inputs
        q, r = np.linalg.qr(random.normal(size=(max(inputs, outputs), min(inputs, outputs))))
        self.weight: Array = np.ascontiguousarray((gain * q * np.sign(r.diagonal())).T, np.float32)
        self.bias: Array = np.zeros(outputs, np.float32)

    def forward(self, x: Array) -> Array:
        y = x @ (self.weight.T if self.is_transposed else self.weight)
        y += self.bias
        return y

    def write(self, graph: Graph, x: str) -> str:
        weight, bias = graph.weight(lambda: self.weight), graph.weight(lambda: self.bias)
        return graph.op("Gemm", x, weight, bias, transB=int(self.is_transposed))

    def matrix(self) -> NDArray[np.float32]:
        """A copy of the weights, as `[inputs, outputs]`."""
        weight = to_numpy(self.weight)
        return np.array(weight.T if self.is_transposed else weight)

    def set(self, matrix: NDArray[np.floating], bias: NDArray[np.floating]) -> None:
        assign(self.weight, np.ascontiguousarray(matrix.T if self.is_transposed else matrix))
        assign(self.bias, bias)

    def scale_outputs(self, factors: NDArray[np.floating]) -> None:
        by_output = factors[:, None] if self.is_transposed else factors
        assign(self.weight, to_numpy(self.weight) * by_output)
        assign(self.bias, to_numpy(self.bias) * factors)
