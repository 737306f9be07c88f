"""Advantage actor-critic: one step for each short rollout."""

from torch import Tensor
from torch.nn.functional import mse_loss

from tickbridge.train.learner import Figures, Learner, Steps
from tickbridge.train.rollout import Rollout, standardised


class A2C(Learner):
    def update(self, rollout: Rollout) -> Figures:
        advantages, returns = self.advantages(rollout)
        steps = self.load(rollout, standardised(advantages), returns)

        def actor_loss(part: Steps) -> Tensor:
            log_prob, entropy = part.judged_by(self.actor)
            gain = (part.weight * log_prob).mean() + self.settings.entropy * entropy
            return -gain * (len(part) / len(steps))

        def critic_loss(part: Steps) -> Tensor:
            return mse_loss(self.critic.forward(part.obs), part.target) * (len(part) / len(steps))

        return {
            "actor_loss": self.actor_optimiser.step(map(actor_loss, self.minibatches(steps))),
            "critic_loss": self.critic_optimiser.step(map(critic_loss, self.minibatches(steps))),
        }
