"""REINFORCE: one step for each set of finished episodes, which are then forgotten.

It has no critic, so a truncated episode counts only the rewards that it got.
"""

from tickbridge.train.algorithms.base import Algorithm, Metrics, Objective
from tickbridge.train.network.backend import Array
from tickbridge.train.rollout import Rollout, standardised
from tickbridge.train.steps import Steps


class Reinforce(Algorithm):
    whole_episodes = True

    def update(self, rollout: Rollout, objective: Objective) -> Metrics:
        advantages = standardised(rollout.returns(objective.gamma)) + objective.extra_advantages
        steps = self.load(rollout).with_columns(advantages=advantages)

        def loss(part: Steps) -> Array:
            evaluation = self.actor.evaluate_actions(part)
            gain = (part["advantages"] * evaluation.log_prob).sum()
            return objective.regulariser(evaluation) * len(part) - gain

        losses = map(loss, steps.minibatches(self.settings.minibatch))
        return {"actor_loss": self.actor_optimiser.step(losses, objective.actor_learning_rate)}
