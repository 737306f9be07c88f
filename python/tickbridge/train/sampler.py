"""Draws actions while the game is played.

One call of ONNX Runtime costs about as much as two or three of the actor's dozens of PyTorch
operations. Half of that would go on wrapping its arguments, so they stay bound between calls.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.rewriting import keep_outputs
from tickbridge.policy.sessions import open_session
from tickbridge.train.network.actor_critic import ACTION_LIMIT, MASK, Actor, Snapshot
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.memory import MEMORY_IN, AgentStates

Weights = dict[str, NDArray[Any]]  # as the sampler's graph takes them


class Drawn(NamedTuple):
    actions: Actions  # for the game
    columns: dict[str, NDArray[Any]]  # for `Experience.record`


class Sampler:
    """A copy of the actor on the CPU, as it was at the last `refresh`.

    Attributes:
        states: The agents' memory, if the actor has any.
    """

    def __init__(self, actor: Actor, random: np.random.Generator, threads: int = 1) -> None:
        self._actor = actor
        self._graph = graph = Graph()
        written = actor.write(graph, random)
        continuous, self._branches = actor.spec.continuous_actions, actor.spec.discrete_branches
        outputs: dict[str, tuple[str, Any, int]] = {"log_prob": (written.log_prob, np.float32, 1)}
        if continuous:
            outputs["continuous"] = (written.drawn, np.float32, continuous)
            outputs["clipped"] = (graph.clip(written.drawn, ACTION_LIMIT), np.float32, continuous)
        if self._branches:
            outputs["discrete"] = (written.chosen, np.int64, len(self._branches))
        if actor.state_size:
            outputs["state"] = (written.memory, np.float32, actor.state_size)
        named = {f"/{name}": output for name, output in outputs.items()}  # unlike any sensor's
        model = keep_outputs(graph.model(named, weights_inside=False), named)
        self._session = open_session(model, PolicyOptions(threads=threads))
        self._binding = self._session.io_binding()
        self._columns = {name: (dtype, width) for name, (_, dtype, width) in outputs.items()}
        self._weights = graph.read_weights()
        # What is bound. ONNX Runtime has only the addresses, so these keep the arrays alive.
        self._bound_weights: Weights | None = None
        self._inputs: dict[str, NDArray[Any]] = {}
        self._outputs: dict[str, NDArray[Any]] = {}
        self._rows = 0
        self.states = AgentStates(actor.state_size) if actor.state_size else None

    def refresh(self) -> None:
        self._weights = self._graph.read_weights()

    def weights_of(self, snapshot: Snapshot) -> Weights:
        """What `draw` takes to play as the actor once did."""
        graph = Graph()
        self._actor.copy(snapshot).write(graph)
        return graph.read_weights()

    def draw(self, batch: Batch, weights: Weights | None = None) -> Drawn:
        """Answers a batch that has deciding rows."""
        feed = {**batch.obs}
        if self._branches:
            feed[MASK] = batch.action_mask
        if self.states:
            feed[MEMORY_IN] = self.states.recall(batch)
        if (weights := weights or self._weights) is not self._bound_weights:
            self._bound_weights = weights
            self._bind_inputs(weights)
        if len(batch.agent_id) != self._rows:
            self._resize(feed, len(batch.agent_id))
        for name, values in feed.items():
            self._inputs[name][...] = values
        self._session.run_with_iobinding(self._binding)
        columns = {name: column.copy() for name, column in self._outputs.items()}
        if self.states:
            self.states.store(batch, columns.pop("state"))
        return Drawn(Actions(columns.pop("clipped", None), columns.get("discrete")), columns)

    def _resize(self, feed: Mapping[str, NDArray[Any]], rows: int) -> None:
        self._rows = rows
        self._inputs = {name: np.empty(each.shape, each.dtype) for name, each in feed.items()}
        self._bind_inputs(self._inputs)
        for name, (dtype, width) in self._columns.items():
            self._outputs[name] = column = np.empty((rows, width), dtype)
            self._binding.bind_output(f"/{name}", "cpu", 0, dtype, column.shape, column.ctypes.data)

    def _bind_inputs(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name, each in arrays.items():
            self._binding.bind_input(name, "cpu", 0, each.dtype.type, each.shape, each.ctypes.data)
