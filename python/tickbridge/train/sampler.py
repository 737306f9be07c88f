"""Draws actions while the game is played.

One call of ONNX Runtime costs about as much as two or three of the actor's dozens of PyTorch
operations, and it reads the observations where they lie.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.batch import Actions, Batch
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.rewriting import keep_outputs
from tickbridge.policy.sessions import open_session
from tickbridge.train.experience import Experience
from tickbridge.train.network import Actor
from tickbridge.train.network.actor_critic import ACTION_LIMIT, MASK
from tickbridge.train.network.graph import Graph

_NOTHING: NDArray[Any] = np.zeros(0)


class Sampler:
    """A copy of the actor on the CPU, as it was at the last `refresh`."""

    def __init__(self, actor: Actor, random: np.random.Generator, threads: int = 1) -> None:
        self._graph = graph = Graph()
        written = actor.write(graph, random)
        self._continuous = actor.spec.continuous_actions
        self._branches = len(actor.spec.discrete_branches)
        outputs: dict[str, tuple[str, Any, int]] = {"/log_prob": (written.log_prob, np.float32, 1)}
        if self._continuous:
            clipped = graph.clip(written.drawn, ACTION_LIMIT)
            outputs["/drawn"] = (written.drawn, np.float32, self._continuous)
            outputs["/clipped"] = (clipped, np.float32, self._continuous)
        if self._branches:
            outputs["/chosen"] = (written.chosen, np.int64, self._branches)
        model = keep_outputs(graph.model(outputs, weights_inside=False), outputs)
        self._run = open_session(model, PolicyOptions(threads=threads)).run
        self._outputs = list(outputs)
        self._feed = graph.read_weights()

    def refresh(self) -> None:
        self._feed = self._graph.read_weights()

    def act(self, batch: Batch, experience: Experience) -> Actions:
        """Answers the deciding rows that `experience` has just observed, and records the answer."""
        feed = self._feed
        feed.update(batch.obs)
        if self._branches:
            feed[MASK] = batch.action_mask
        results = self._run(self._outputs, feed)
        drawn, clipped = results[1:3] if self._continuous else (_NOTHING, None)
        chosen = results[-1] if self._branches else None
        experience.record(drawn, _NOTHING if chosen is None else chosen, results[0])
        return Actions(clipped, chosen)
