"""Draws actions while the game is played.

One call of ONNX Runtime costs about as much as two or three of the actor's dozens of PyTorch
operations, and it reads the observations where they lie.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.batch import Actions, Batch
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
        self._names = list(outputs)
        outputs = {f"/{name}": output for name, output in outputs.items()}  # unlike any sensor's
        model = keep_outputs(graph.model(outputs, weights_inside=False), outputs)
        self._run = open_session(model, PolicyOptions(threads=threads)).run
        self._outputs = list(outputs)
        self._weights = graph.read_weights()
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
        feed = {**(weights or self._weights), **batch.obs}
        if self._branches:
            feed[MASK] = batch.action_mask
        if self.states:
            feed[MEMORY_IN] = self.states.recall(batch)
        columns = dict(zip(self._names, self._run(self._outputs, feed), strict=True))
        if self.states:
            self.states.store(batch, columns.pop("state"))
        return Drawn(Actions(columns.pop("clipped", None), columns.get("discrete")), columns)
