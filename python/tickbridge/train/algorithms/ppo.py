"""Proximal policy optimisation: several passes over each rollout, in steps that stay small."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from tickbridge.train.algorithms.base import ActorCritic, Metrics, Objective
from tickbridge.train.network import native
from tickbridge.train.network.actor_critic import Critic
from tickbridge.train.network.native import NativeActor, NativeCritic, PpoLoss
from tickbridge.train.rollout import Floats, Rollout
from tickbridge.train.steps import Rows, Steps

if TYPE_CHECKING:
    from torch import nn

_KL_MARGIN = 1.5
_MAX_LOG_RATIO = 20.0  # keeps exp finite for a step that was drawn many updates ago


class _Minibatch(NamedTuple):
    kl: float  # from the policy that played, approximately
    entropy: float
    loss: float
    descend: Callable[[float], object]  # takes the optimiser's step, given its learning rate


class PPO(ActorCritic):
    """The actor and the critic learn at once, each on its own thread."""

    def add_networks(self, encoder: "nn.Module | None") -> None:
        super().add_networks(encoder)
        self._critic_thread = ThreadPoolExecutor(1, "critic")
        self._native_actor = self._native_critic = None
        if native.can_train(self.actor):
            self._native_actor = NativeActor(self.actor, self.actor_optimiser)
            self._native_critic = NativeCritic(self.critic, self.critic_optimiser)

    def close(self) -> None:
        self._critic_thread.shutdown()

    def predict(self, critic: Critic, steps: Steps) -> Floats:
        if self._native_critic and critic is self.critic:
            return self._native_critic.predict(steps)
        return super().predict(critic, steps)

    def update(self, rollout: Rollout, objective: Objective) -> Metrics:
        for_actor, for_critic = self.prepare(rollout, objective)
        # With memory, only the actor's minibatches are whole sequences.
        parts = self._shuffle(for_actor)
        critic_parts = self._shuffle(for_critic) if self.actor.state_size else parts
        abandoned = threading.Event()
        wanted = (rows for rows in critic_parts if not abandoned.is_set())
        critic_loss = self._critic_thread.submit(
            self._improve_critic, for_critic, wanted, objective
        )
        try:
            metrics = self._improve_actor(for_actor, parts, objective)
            return metrics | {"critic_loss": critic_loss.result()}
        except BaseException:
            # After Ctrl-C the weights are saved, so the other thread must have let go of them.
            abandoned.set()
            critic_loss.exception()
            raise

    def _shuffle(self, steps: Steps) -> list[Rows]:
        """The rows of every minibatch, of all the epochs."""
        size, epochs = self.settings.minibatch, self.settings.epochs
        return [rows for _ in range(epochs) for rows in steps.split(size, self.random)]

    def _improve_actor(self, steps: Steps, parts: list[Rows], objective: Objective) -> Metrics:
        actor = self._native_actor
        if actor is None or objective.extra_loss is not None:
            return self._descend(self._evaluate(steps, parts, objective), objective)
        bonuses = objective.continuous_entropy, objective.discrete_entropy
        loss = PpoLoss(self.settings.clip, _MAX_LOG_RATIO, *bonuses)
        with actor.learning(steps):
            found = actor.find_gradients(steps, parts, loss)
            return self._descend((_Minibatch(*each, actor.descend) for each in found), objective)

    def _descend(self, minibatches: Iterator[_Minibatch], objective: Objective) -> Metrics:
        losses: list[float] = []
        for minibatch in minibatches:
            if losses and minibatch.kl > _KL_MARGIN * self.settings.target_kl:
                break
            minibatch.descend(objective.actor_learning_rate)
            losses.append(minibatch.loss)
        return {
            "actor_loss": fmean(losses),
            "actor_steps": len(losses),
            "entropy": minibatch.entropy,
            "kl": minibatch.kl,
        }

    def _evaluate(
        self, steps: Steps, parts: list[Rows], objective: Objective
    ) -> Iterator[_Minibatch]:
        """With autograd. bridge/train/losses.c has the same loss."""
        clip = self.settings.clip
        for part in map(steps.select, parts):
            evaluation, advantages = self.actor.evaluate_actions(part), part["advantages"]
            log_ratio = (evaluation.log_prob - part["log_prob"]).clamp(max=_MAX_LOG_RATIO)
            ratio = log_ratio.exp()
            gain = (ratio * advantages).minimum(ratio.clamp(1 - clip, 1 + clip) * advantages).mean()
            loss = objective.regulariser(evaluation) - gain
            kl = (ratio.detach() - log_ratio.detach()).mean().item() - 1
            entropy = (evaluation.continuous_entropy + evaluation.discrete_entropy).item()
            yield _Minibatch(kl, entropy, loss.item(), partial(self.actor_optimiser.step, [loss]))

    def _improve_critic(self, steps: Steps, parts: Iterator[Rows], objective: Objective) -> float:
        critic, rate = self._native_critic, objective.learning_rate
        if critic is None:
            self.backend.use_threads(self.threads)
            losses = (self.critic.loss(steps.select(rows)) for rows in parts)
            return fmean(self.critic_optimiser.step([loss], rate) for loss in losses)
        with critic.learning(steps):
            return fmean(critic.step(steps, rows, rate) for rows in parts)
