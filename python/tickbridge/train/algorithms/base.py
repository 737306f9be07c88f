"""What the algorithms share: an actor, and the steps of a rollout as it reads them."""

import dataclasses
import math
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.train.network.actor_critic import Actor, Critic, Evaluation
from tickbridge.train.network.backend import Array, choose_backend
from tickbridge.train.network.memory import sequence_starts
from tickbridge.train.network.module import Module
from tickbridge.train.network.normaliser import treatment
from tickbridge.train.network.optimiser import Adam
from tickbridge.train.rollout import Floats, Rollout, standardised
from tickbridge.train.settings import TrainingSettings
from tickbridge.train.steps import Steps

if TYPE_CHECKING:
    from torch import nn

Metrics = dict[str, float]

_MAX_SEQUENCE = 128  # decisions that a gradient flows back through


@dataclass
class Objective:
    """What one update aims at, beside the rewards. The abilities change it.

    Attributes:
        continuous_entropy: The weight of that entropy's bonus, as is the next.
        extra_advantages: Added to the standardised advantages.
        extra_loss: Added to each of the actor's losses.
        reward_limit: The size up to which the critic learns a reward.
        holds_actor: Only a critic is to learn.
        afterwards: Called when the update is done.
    """

    learning_rate: float
    gamma: float
    continuous_entropy: float = 0.0
    discrete_entropy: float = 0.0
    extra_advantages: Floats | float = 0.0
    extra_loss: Callable[[], Array] | None = None
    reward_limit: float = math.inf
    holds_actor: bool = False
    afterwards: Callable[[], None] | None = None

    @property
    def actor_learning_rate(self) -> float:
        return 0.0 if self.holds_actor else self.learning_rate

    def regulariser(self, evaluation: Evaluation) -> Array:
        """The part of the actor's loss that does not come from advantages."""
        loss = -self.continuous_entropy * evaluation.continuous_entropy
        loss = loss - self.discrete_entropy * evaluation.discrete_entropy
        return loss if self.extra_loss is None else loss + self.extra_loss()


class Algorithm(Module):
    """It owns its networks and their optimisers, so its `snapshot` is what a checkpoint holds.

    Attributes:
        whole_episodes: It cannot learn from an episode until that has ended.
    """

    whole_episodes: ClassVar[bool] = False
    children: ClassVar[tuple[str, ...]] = ("actor", "actor_optimiser")

    def __init__(
        self,
        spec: BehaviorSpec,
        settings: TrainingSettings,
        steps_before: int = 0,
        encoder: "nn.Module | None" = None,
    ) -> None:
        self.settings = settings
        needs = [f"the {s.kind} sensor '{s.name}'" for s in spec.sensors if treatment(s) != "flat"]
        self.backend = choose_backend(settings, needs if encoder is None else ["an encoder"])
        self.random = np.random.default_rng(
            [settings.seed, steps_before, zlib.crc32(spec.name.encode())]
        )
        with self.backend.seeded(self.random):
            self.actor = Actor(self.random, spec, settings, encoder).to(self.backend)
            self.actor_optimiser = Adam(self.actor, settings.max_grad_norm)
            self.add_networks(encoder)
        # More threads only slow small layers down, and they spin on the engines' cores afterwards.
        half_of_the_cores = min(max(1, (os.cpu_count() or 1) // 2), 8)
        self.threads = settings.threads or (1 if self.actor.is_flat else half_of_the_cores)

    def add_networks(self, encoder: "nn.Module | None") -> None:
        """Makes those that the algorithm has beside its actor."""

    def update(self, rollout: Rollout, objective: Objective) -> Metrics:
        """Improves the networks, and returns metrics for the log."""
        raise NotImplementedError

    def close(self) -> None:
        """Ends any threads."""

    def predict(self, critic: Critic, steps: Steps) -> Floats:
        """Its outputs, in its own units."""
        return steps.predict(critic.forward, self.settings.minibatch)

    def load(self, rollout: Rollout) -> Steps:
        """Moves a rollout to the device."""
        columns = dict(rollout.columns)
        if self.actor.state_size:
            columns["starts"] = sequence_starts(rollout.continues, _MAX_SEQUENCE)
        return Steps.load(rollout.obs, columns, self.backend)

    def estimate(self, critic: Critic, rollout: Rollout, gamma: float) -> tuple[Floats, Steps]:
        """Returns each step's advantage, and the steps that the critic should then learn from."""
        steps = self.load(rollout).only("memory")
        cut_steps = Steps.load(rollout.cut_obs, rollout.cut_columns, self.backend)
        values, cut_values = (
            critic.in_game_units(self.predict(critic, s)) for s in (steps, cut_steps)
        )
        advantages = rollout.advantages(values, cut_values, gamma, self.settings.gae_lambda)
        returns = critic.rescale(advantages + values)
        return advantages, steps.with_columns(returns=returns)


class ActorCritic(Algorithm):
    """The base of the algorithms that have a critic."""

    children = (*Algorithm.children, "critic", "critic_optimiser")

    def add_networks(self, encoder: "nn.Module | None") -> None:
        self.critic = Critic(self.random, self.actor, self.settings.layers, encoder).to(
            self.backend
        )
        self.critic_optimiser = Adam(self.critic, self.settings.max_grad_norm)

    def prepare(self, rollout: Rollout, objective: Objective) -> tuple[Steps, Steps]:
        """Returns the steps for the actor, and those for the critic."""
        limit, gamma = objective.reward_limit, objective.gamma
        limited = dataclasses.replace(rollout, reward=rollout.reward.clip(-limit, limit))
        advantages, for_critic = self.estimate(self.critic, limited, gamma)
        if (excess := rollout.reward - limited.reward).any():
            rest = dataclasses.replace(rollout, reward=excess)
            advantages = advantages + rest.returns(gamma * self.settings.gae_lambda)
        advantages = standardised(advantages) + objective.extra_advantages
        return self.load(rollout).with_columns(advantages=advantages), for_critic
