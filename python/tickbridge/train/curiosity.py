"""`--curiosity`: random network distillation (RND; Burda and others, 2018).

A predictor learns to imitate a fixed random network, and fails on observations that are new. Its
error is a second reward, with a critic of its own. Its advantages are standardised apart from the
game's, so the scale of neither reward matters and there is no strength to tune.
"""

import dataclasses
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from tickbridge.train.algorithms.base import Algorithm, Metrics, Objective
from tickbridge.train.network.actor_critic import Critic
from tickbridge.train.network.backend import Array
from tickbridge.train.network.encoders import ObservationEncoder
from tickbridge.train.network.layers import Dense
from tickbridge.train.network.module import Module
from tickbridge.train.network.optimiser import Adam
from tickbridge.train.rollout import Rollout, standardised
from tickbridge.train.steps import Steps

_FEATURES = 32
_GAMMA = 0.99
_WEIGHT = 2.0  # beside the game's advantages, at the start
# For each unit of that weight. Without it, a policy becomes sure of the way to the newest place,
# and just as sure of one choice there, which it has hardly tried.
_DISCRETE_ENTROPY = 0.3
_FADED_AT = 0.6  # the share of the run after which only the game's rewards count
_CRITIC_EPOCHS = 2


class _Embedding(Module):
    def __init__(self, algorithm: Algorithm) -> None:
        actor, layers, random = algorithm.actor, algorithm.settings.layers, algorithm.random
        self._encoder = ObservationEncoder(random, actor.normalisers, actor.hidden, layers)
        self._head = Dense(random, actor.hidden, _FEATURES, 1.0)
        self.to(algorithm.backend)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        yield from (("0", self._encoder), ("1", self._head))

    def forward(self, steps: Steps) -> Array:
        return self._head.forward(self._encoder.forward(steps.obs))


class Curiosity(Module):
    children = ("target", "predictor", "critic", "predictor_optimiser", "critic_optimiser")

    def __init__(self, algorithm: Algorithm) -> None:
        actor, settings, random = algorithm.actor, algorithm.settings, algorithm.random
        self._algorithm = algorithm
        with algorithm.backend.seeded(random):
            self.target, self.predictor = (_Embedding(algorithm) for _ in range(2))
            self.critic = Critic(random, actor, settings.layers).to(algorithm.backend)
        self.predictor_optimiser = Adam(self.predictor, settings.max_grad_norm)
        self.critic_optimiser = Adam(self.critic, settings.max_grad_norm)

    def guide(self, rollout: Rollout, objective: Objective, share_done: float) -> Metrics:
        """Adds the advantages of novelty to the objective, and gets used to the rollout."""
        weight = _WEIGHT * max(0.0, 1 - share_done / _FADED_AT)
        if not weight:
            return {"curiosity_weight": 0.0}
        algorithm = self._algorithm
        size, random, rate = algorithm.settings.minibatch, algorithm.random, objective.learning_rate
        steps = Steps.load(rollout.obs, {}, algorithm.backend)
        novelty = np.sqrt(steps.predict(self._error, size))
        cut_steps = Steps.load(rollout.cut_obs, {}, algorithm.backend)
        reached = rollout.following(novelty, np.sqrt(cut_steps.predict(self._error, size)))
        # Ending an episode must neither escape boredom nor forgo novelty, so rewards are centred,
        # and a last step is taken to reach what it saw.
        reward = standardised(np.where(reached > 0, reached, novelty))
        advantages, for_critic = algorithm.estimate(
            self.critic, dataclasses.replace(rollout, reward=reward), _GAMMA
        )
        objective.extra_advantages = weight * standardised(advantages)
        if algorithm.settings.entropy is None:
            objective.discrete_entropy += weight * _DISCRETE_ENTROPY
        for _ in range(_CRITIC_EPOCHS):
            for part in for_critic.minibatches(size, random):
                self.critic_optimiser.step([self.critic.loss(part)], rate)
        loss = fmean(
            self.predictor_optimiser.step([self._error(part).mean()], rate)
            for part in steps.minibatches(size, random)
        )
        return {"curiosity_weight": weight, "curiosity_loss": loss}

    def _error(self, steps: Steps) -> Array:
        with steps.backend.predicting():
            target = self.target.forward(steps)
        return ((self.predictor.forward(steps) - target) ** 2).mean(1)
