"""The actor, which chooses actions, and the critic, which expects returns."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from tickbridge.specs import BehaviorSpec
from tickbridge.train.network.encoders import NEVER, Observations, Senses, Trunk, treatment
from tickbridge.train.network.graph import Graph
from tickbridge.train.network.layers import Dense

MASK = "action_mask"
ACTION_LIMIT = 1.0
_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)
_FIRST_LOG_DEVIATION = -0.5
_SMALL_INPUTS = 32
_RETURN_SCALE_SHARE = 0.1  # of each rollout in the critic's running scale


class Written(NamedTuple):
    """The names of an actor's values in a graph. Those of a missing kind of action are empty."""

    mean: str
    drawn: str  # not yet clipped
    best: str
    chosen: str
    log_prob: str  # of `drawn` and `chosen` together


class Actor(nn.Module):
    """A normal distribution for each continuous action, and a masked softmax for each branch."""

    def __init__(self, spec: BehaviorSpec, trunk: Trunk, hidden: int) -> None:
        super().__init__()
        self.spec = spec
        self.trunk = trunk
        edges = itertools.accumulate(spec.discrete_branches, initial=0)
        self._branches = list(itertools.pairwise(edges))
        # The small gain makes the first policy almost uniform, whatever it observes.
        count, choices = spec.continuous_actions, sum(spec.discrete_branches)
        self.means = Dense(hidden, count, 0.01) if count else None
        self.logits = Dense(hidden, choices, 0.01) if choices else None
        self.log_deviation = nn.Parameter(torch.full((count,), _FIRST_LOG_DEVIATION), bool(count))

    def forward(self, obs: Observations, mask: Tensor) -> tuple[Tensor | None, list[Tensor]]:
        """Returns the means, and each branch's log-probabilities."""
        features = self.trunk.forward(obs)
        mean = None if self.means is None else self.means.forward(features)
        if self.logits is None:
            return mean, []
        logits = torch.where(mask, self.logits.forward(features), NEVER)
        return mean, [logits[:, start:stop].log_softmax(1) for start, stop in self._branches]

    def judge(
        self, obs: Observations, mask: Tensor, continuous: Tensor, discrete: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the log-probability of each row's actions, and the mean entropy."""
        mean, branches = self.forward(obs, mask)
        log_probs, entropies = [], []
        if mean is not None:
            spread = self._log_normaliser()
            # Rows lie along the last axis, where the CPU's sums and broadcasts are fast.
            noise = (continuous - mean).T.contiguous() * (-self.log_deviation).exp()[:, None]
            log_probs.append(-0.5 * (noise * noise).sum(0) - spread)
            entropies.append(spread + 0.5 * len(self.log_deviation))
        for branch, log_p in enumerate(branches):
            log_probs.append(log_p.gather(1, discrete[:, branch, None])[:, 0])
            entropies.append(-(log_p.exp() * log_p).sum() / len(log_p))
        return sum(log_probs[1:], log_probs[0]), sum(entropies[1:], entropies[0])

    def write(self, graph: Graph, random: np.random.Generator | None = None) -> Written:
        """`random` seeds the nodes that sample."""

        def seed() -> dict[str, float]:
            return {} if random is None else {"seed": float(random.integers(1, 2**24))}

        features = self.trunk.write(graph)
        mean = drawn = best = chosen = ""
        log_probs = []
        if self.means is not None:
            mean = self.means.write(graph, features)
            noise = graph.op("RandomNormalLike", mean, **seed())
            deviation = graph.weight(self.log_deviation.exp)
            drawn = graph.op("Add", mean, graph.op("Mul", noise, deviation))
            halves = graph.constant(np.full((self.spec.continuous_actions, 1), -0.5))
            spread = graph.weight(lambda: -self._log_normaliser()[None])
            log_probs.append(graph.op("Gemm", graph.op("Mul", noise, noise), halves, spread))
        if self.logits is not None:
            mask = graph.input(MASK, np.bool_, (sum(self.spec.discrete_branches),))
            logits = self.logits.write(graph, features)
            logits = graph.op("Where", mask, logits, graph.constant(NEVER))
            branches = [graph.columns(logits, *edges) for edges in self._branches]
            draws = [
                graph.op("Multinomial", b, dtype=TensorProto.INT64, **seed()) for b in branches
            ]
            best = graph.join([graph.op("ArgMax", branch, axis=1) for branch in branches])
            chosen = graph.join(draws)
            for branch, draw in zip(branches, draws, strict=True):
                log_p = graph.op("LogSoftmax", branch, axis=1)
                log_probs.append(graph.op("GatherElements", log_p, draw, axis=1))
        return Written(mean, drawn, best, chosen, graph.op("Sum", *log_probs))

    def _log_normaliser(self) -> Tensor:
        return self.log_deviation.sum() + _LOG_SQRT_2PI * len(self.log_deviation)


class Critic(nn.Module):
    """Predicts returns in units of their own deviation, so that a game's reward scale is free."""

    moments: Tensor

    def __init__(self, trunk: Trunk, hidden: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.head = Dense(hidden, 1, 1.0)
        # The weight of what was seen, and the returns' mean and deviation. With a deviation of 0,
        # every value is 0 until there are returns.
        self.register_buffer("moments", torch.zeros(3, dtype=torch.float64))

    def forward(self, obs: Observations) -> Tensor:
        return self.head.forward(self.trunk.forward(obs))[:, 0]

    @torch.no_grad()
    def values(self, obs: Observations) -> Tensor:
        """In the game's units."""
        _, mean, deviation = self.moments.tolist()
        values: Tensor = self.forward(obs) * deviation + mean
        return values

    @torch.no_grad()
    def rescale(self, returns: Tensor) -> Tensor:
        """Follows the returns' scale, and returns them in it.

        Every value moves with the scale. Holding them still, as PopArt does, leaves a drift that
        all states share to gradient steps, and learning is slower for it.
        """
        seen, mean, deviation = self.moments.tolist()
        seen += _RETURN_SCALE_SHARE * (1 - seen)
        share = _RETURN_SCALE_SHARE / seen
        variance, centre = map(float, torch.var_mean(returns.double(), correction=0))
        gap = centre - mean
        new_mean = mean + share * gap
        variance = (1 - share) * (deviation**2 + share * gap**2) + share * variance
        new_deviation = max(math.sqrt(variance), 1e-4 * abs(new_mean), 1e-8)
        self.moments.copy_(torch.tensor([seen, new_mean, new_deviation], dtype=torch.float64))
        return returns.sub(new_mean).div(new_deviation)


class ActorCritic(nn.Module):
    """The two share no weights, so neither's loss can drown the other's, and they learn at once."""

    def __init__(self, spec: BehaviorSpec, hidden: int | None, layers: int) -> None:
        super().__init__()
        self.spec = spec
        self.is_flat = all(treatment(sensor) == "flat" for sensor in spec.sensors)
        small = self.is_flat and sum(sensor.size for sensor in spec.sensors) <= _SMALL_INPUTS
        hidden = hidden or (64 if small else 128)
        self.senses = Senses(spec)
        self.actor = Actor(spec, Trunk(self.senses, hidden, layers), hidden)
        self.critic = Critic(Trunk(self.senses, hidden, layers), hidden)
