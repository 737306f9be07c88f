"""Advantage actor-critic: one step for each short rollout."""

from tickbridge.train.algorithms.base import ActorCritic, Metrics, Objective
from tickbridge.train.network.backend import Array
from tickbridge.train.rollout import Rollout
from tickbridge.train.steps import Steps


class A2C(ActorCritic):
    def update(self, rollout: Rollout, objective: Objective) -> Metrics:
        for_actor, for_critic = self.prepare(rollout, objective)

        def actor_loss(part: Steps) -> Array:
            evaluation = self.actor.evaluate_actions(part)
            gain = (part["advantages"] * evaluation.log_prob).mean()
            return (objective.regulariser(evaluation) - gain) * (len(part) / len(rollout))

        def critic_loss(part: Steps) -> Array:
            return self.critic.loss(part) * (len(part) / len(rollout))

        size = self.settings.minibatch
        actor_losses = map(actor_loss, for_actor.minibatches(size))
        critic_losses = map(critic_loss, for_critic.minibatches(size))
        return {
            "actor_loss": self.actor_optimiser.step(actor_losses, objective.actor_learning_rate),
            "critic_loss": self.critic_optimiser.step(critic_losses, objective.learning_rate),
        }
