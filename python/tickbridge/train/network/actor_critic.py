"""The actor, which chooses actions, and the critic, which expects returns."""

import copy
import itertools
import math
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.train.network.backend import Array, backend_of, to_numpy
from tickbridge.train.network.encoders import ObservationEncoder
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.layers import NEVER, Dense
from tickbridge.train.network.module import Module, State
from tickbridge.train.network.normaliser import Normalisers, treatment
from tickbridge.train.settings import TrainingSettings
from tickbridge.train.steps import Steps

if TYPE_CHECKING:
    from torch import nn

Snapshot = State  # a copy of an actor's weights, with its normalisers

MASK = "action_mask"
ACTION_LIMIT = 1.0
FIRST_LOG_DEVIATION = -0.5
LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
_SMALL_INPUTS = 32
_RETURN_SCALE_SHARE = 0.1  # of each rollout in the critic's running scale


class Written(NamedTuple):
    """The names of an actor's values in a graph. Those that it does not have are empty."""

    mean: str
    drawn: str  # not yet clipped
    best: str
    chosen: str
    log_prob: str  # of `drawn` and `chosen` together
    memory: str  # the next state


class Distribution(NamedTuple):
    mean: Array  # of the continuous actions, or None
    branches: list[Array]  # each one's log-probabilities


class Evaluation(NamedTuple):
    log_prob: Array  # of each row's actions
    continuous_entropy: Array
    discrete_entropy: Array  # the mean over the rows


class Actor(Module):
    """A normal distribution for each continuous action, and a masked softmax for each branch.

    Args:
        custom: A user's module, in place of the sensors' own encoders.
    """

    learned = ("log_deviation",)
    children = ("normalisers", "encoder", "recurrent", "means", "logits")

    def __init__(
        self,
        random: np.random.Generator,
        spec: BehaviorSpec,
        settings: TrainingSettings,
        custom: "nn.Module | None" = None,
    ) -> None:
        self.spec = spec
        self.is_flat = all(treatment(sensor) == "flat" for sensor in spec.sensors)
        small = self.is_flat and sum(sensor.size for sensor in spec.sensors) <= _SMALL_INPUTS
        self.hidden = hidden = settings.hidden or (64 if small else 128)
        self.normalisers = Normalisers(spec, enabled=settings.normalise)
        self.encoder = ObservationEncoder(random, self.normalisers, hidden, settings.layers, custom)
        self.recurrent = None
        if settings.memory:
            from tickbridge.train.network.recurrent import Recurrent

            self.recurrent = Recurrent(hidden)
        self.state_size = 0 if self.recurrent is None else self.recurrent.state_size
        features = hidden if self.recurrent is None else self.recurrent.outputs
        edges = itertools.accumulate(spec.discrete_branches, initial=0)
        self.branch_edges = list(itertools.pairwise(edges))
        # The small gain makes the first policy almost uniform, whatever it observes.
        count, choices = spec.continuous_actions, sum(spec.discrete_branches)
        self.means = Dense(random, features, count, 0.01) if count else None
        self.logits = Dense(random, features, choices, 0.01) if choices else None
        self.log_deviation: Array = np.full(count, FIRST_LOG_DEVIATION, np.float32)

    def features(self, steps: Steps) -> Array:
        """What the means and the logits are computed from."""
        features = self.encoder.forward(steps.obs)
        if self.recurrent is None:
            return features
        return self.recurrent.forward(features, steps["memory"], steps["starts"])

    def forward(self, steps: Steps) -> Distribution:
        features = self.features(steps)
        mean = None if self.means is None else self.means.forward(features)
        if self.logits is None:
            return Distribution(mean, [])
        backend = steps.backend
        logits = backend.where(steps["action_mask"], self.logits.forward(features), NEVER)
        return Distribution(
            mean, [backend.log_softmax(logits[:, a:b]) for a, b in self.branch_edges]
        )

    def evaluate_actions(self, steps: Steps) -> Evaluation:
        """How likely the actor, as it is now, finds the actions of these steps."""
        (mean, branches), backend = self.forward(steps), steps.backend
        log_probs = []
        continuous_entropy: Array = 0.0
        discrete_entropy: Array = 0.0
        if mean is not None:
            spread = self._log_normaliser()
            noise = (steps["continuous"] - mean) * backend.exp(-self.log_deviation)
            log_probs.append(-0.5 * (noise * noise).sum(1) - spread)
            continuous_entropy = spread + 0.5 * len(self.log_deviation)
        for branch, log_p in enumerate(branches):
            log_probs.append(backend.pick(log_p, steps["discrete"][:, branch]))
            discrete_entropy = discrete_entropy - (backend.exp(log_p) * log_p).sum() / len(log_p)
        return Evaluation(sum(log_probs[1:], log_probs[0]), continuous_entropy, discrete_entropy)

    def copy(self, snapshot: Snapshot | None = None) -> Self:
        """On the CPU, as it is now or as it was."""
        other = copy.deepcopy(self).to(backend_of(self.log_deviation).on_cpu)
        if snapshot is not None:
            other.restore(snapshot)
        return other

    def write(self, graph: Graph, random: np.random.Generator | None = None) -> Written:
        """`random` seeds the nodes that sample."""

        def seed() -> dict[str, float]:
            return {} if random is None else {"seed": float(random.integers(1, 2**24))}

        features = self.encoder.write(graph)
        mean = drawn = best = chosen = memory = ""
        if self.recurrent is not None:
            features, memory = self.recurrent.write(graph, features)
        log_probs = []
        if self.means is not None:
            mean = self.means.write(graph, features)
            noise = graph.op("RandomNormalLike", mean, **seed())
            deviation = graph.weight(lambda: np.exp(to_numpy(self.log_deviation)))
            drawn = graph.op("Add", mean, graph.op("Mul", noise, deviation))
            halves = graph.constant(np.full((self.spec.continuous_actions, 1), -0.5))
            spread = graph.weight(lambda: np.array([-self._log_normaliser().item()], np.float32))
            log_probs.append(graph.op("Gemm", graph.op("Mul", noise, noise), halves, spread))
        if self.logits is not None:
            mask = graph.input(MASK, np.bool_, (sum(self.spec.discrete_branches),))
            logits = self.logits.write(graph, features)
            logits = graph.op("Where", mask, logits, graph.constant(NEVER))
            branches = [graph.columns(logits, *edges) for edges in self.branch_edges]
            draws = [
                graph.op("Multinomial", b, dtype=TensorProto.INT64, **seed()) for b in branches
            ]
            best = graph.join([graph.op("ArgMax", branch, axis=1) for branch in branches])
            chosen = graph.join(draws)
            for branch, draw in zip(branches, draws, strict=True):
                log_p = graph.op("LogSoftmax", branch, axis=1)
                log_probs.append(graph.op("GatherElements", log_p, draw, axis=1))
        return Written(mean, drawn, best, chosen, graph.op("Sum", *log_probs), memory)

    def _log_normaliser(self) -> Array:
        return self.log_deviation.sum() + LOG_SQRT_2PI * len(self.log_deviation)


class Critic(Module):
    """Predicts returns in units of their own deviation, so that a game's reward scale is free.

    It shares no weights with the actor, so neither's loss can drown the other's, and they learn at
    once. In place of a memory of its own, it reads the actor's.
    """

    buffers = ("moments",)
    children = ("encoder", "head", "recall")

    def __init__(
        self,
        random: np.random.Generator,
        actor: Actor,
        layers: int,
        custom: "nn.Module | None" = None,
    ) -> None:
        self.encoder = ObservationEncoder(random, actor.normalisers, actor.hidden, layers, custom)
        self.head = Dense(random, actor.hidden, 1, 1.0)
        inputs = actor.hidden + actor.state_size
        self.recall = Dense(random, inputs, actor.hidden) if actor.state_size else None
        # The weight of what was seen, and the returns' mean and deviation. With a deviation of 0,
        # every value is 0 until there are returns.
        self.moments = np.zeros(3)

    def forward(self, steps: Steps) -> Array:
        features = self.encoder.forward(steps.obs)
        if self.recall is not None:
            joined = steps.backend.join([features, steps["memory"].tanh()])
            features = self.recall.forward(joined).relu_()
        return self.head.forward(features)[:, 0]

    def in_game_units(self, outputs: NDArray[Any]) -> NDArray[np.float64]:
        _, mean, deviation = map(float, self.moments)
        return outputs.astype(np.float64) * deviation + mean

    def loss(self, steps: Steps) -> Array:
        return ((self.forward(steps) - steps["returns"]) ** 2).mean()

    def rescale(self, returns: NDArray[Any]) -> NDArray[Any]:
        """Follows the returns' scale, and returns them in it.

        Every value moves with the scale. Holding them still, as PopArt does, leaves a drift that
        all states share to gradient steps, and learning is slower for it.
        """
        seen, mean, deviation = self.moments.tolist()
        seen += _RETURN_SCALE_SHARE * (1 - seen)
        share = _RETURN_SCALE_SHARE / seen
        variance, centre = float(returns.var()), float(returns.mean())
        gap = centre - mean
        new_mean = mean + share * gap
        variance = (1 - share) * (deviation**2 + share * gap**2) + share * variance
        new_deviation = max(math.sqrt(variance), 1e-4 * abs(new_mean), 1e-8)
        self.moments[:] = seen, new_mean, new_deviation
        return np.asarray((returns - new_mean) / new_deviation)
