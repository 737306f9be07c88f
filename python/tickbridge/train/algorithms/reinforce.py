"""REINFORCE: one step for each set of finished episodes, which are then forgotten.

It has no critic, so a truncated episode counts only the rewards that it got.
"""

from torch import Tensor

from tickbridge.train.learner import Figures, Learner, Steps
from tickbridge.train.rollout import Rollout, standardised


class Reinforce(Learner):
    whole_episodes = True

    def update(self, rollout: Rollout) -> Figures:
        steps = self.load(rollout, standardised(rollout.returns(self.settings.gamma)))

        def loss(part: Steps) -> Tensor:
            log_prob, _ = part.judged_by(self.actor)
            return (part.weight * -log_prob).sum()

        return {"actor_loss": self.actor_optimiser.step(map(loss, self.minibatches(steps)))}
