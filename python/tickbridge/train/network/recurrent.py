"""The LSTM that `--memory` gives an actor."""

import numpy as np
import torch
from torch import Tensor, nn

from tickbridge.train.network.graph import Graph
from tickbridge.train.network.memory import MEMORY_IN

_UNITS = 64
_LONGEST_SPAN = 200  # decisions for which a new unit holds a value


class Recurrent(nn.Module):
    """Its output is its input beside the LSTM's, so that what needs no memory is learned as fast.

    A state is the LSTM's hidden vector and then its cell, and is zeros when an episode begins.
    """

    state_size = 2 * _UNITS

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.outputs = inputs + _UNITS
        self.lstm = nn.LSTM(inputs, _UNITS)
        # Chrono initialisation: units begin by holding values for spans from 2 decisions up, so
        # that a gradient reaches a cue whatever the delay is.
        forget = torch.linspace(0, np.log(_LONGEST_SPAN), _UNITS)
        with torch.no_grad():
            self._weight("bias_hh").zero_()
            self._weight("bias_ih").copy_(torch.cat([-forget / 2, forget, torch.zeros(2 * _UNITS)]))

    def forward(self, x: Tensor, state: Tensor, starts: Tensor) -> Tensor:
        """Rows lie in sequences. Each begins where `starts` is true, from that row's `state`."""
        first = starts.nonzero()[:, 0]
        sequence = starts.cumsum(0) - 1
        time = torch.arange(len(x), device=x.device) - first[sequence]
        place, length = time * len(first) + sequence, int(time.max()) + 1
        padded = x.new_zeros(length * len(first), x.shape[1]).index_copy(0, place, x)
        hidden, cell = (part.contiguous() for part in state[None, first].chunk(2, 2))
        remembered, _ = self.lstm(padded.view(length, len(first), -1), (hidden, cell))
        return torch.cat([x, remembered.flatten(0, 1).index_select(0, place)], 1)

    def write(self, graph: Graph, x: str) -> tuple[str, str]:
        """Writes one step, and returns its output and the next state."""
        state = graph.input(MEMORY_IN, np.float32, (self.state_size,))
        hidden, cell = graph.columns(state, 0, _UNITS), graph.columns(state, _UNITS, 2 * _UNITS)
        weight = graph.weight(
            lambda: torch.cat([self._weight("weight_ih"), self._weight("weight_hh")], 1)
        )
        bias = graph.weight(lambda: self._weight("bias_ih") + self._weight("bias_hh"))
        gates = graph.op("Gemm", graph.join([x, hidden]), weight, bias, transB=1)
        admit, forget, candidate, show = (
            graph.op(kind, graph.columns(gates, index * _UNITS, (index + 1) * _UNITS))
            for index, kind in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
        )
        cell = graph.op("Add", graph.op("Mul", forget, cell), graph.op("Mul", admit, candidate))
        hidden = graph.op("Mul", show, graph.op("Tanh", cell))
        return graph.join([x, hidden]), graph.join([hidden, cell])

    def _weight(self, name: str) -> Tensor:
        return self.lstm.get_parameter(f"{name}_l0")
