"""Proximal policy optimisation: several passes over each rollout, in steps that stay small."""

from statistics import fmean

import torch
from torch.nn.functional import mse_loss

from tickbridge.train.learner import Figures, Learner, Steps
from tickbridge.train.rollout import Rollout, standardised

_KL_MARGIN = 1.5
_MOST_LOG_RATIO = 20.0  # keeps exp finite for a step that was drawn many updates ago


class PPO(Learner):
    def update(self, rollout: Rollout) -> Figures:
        advantages, returns = self.advantages(rollout)
        steps = self.load(rollout, standardised(advantages), returns)
        orders = [self.shuffled(steps) for _ in range(self.settings.epochs)]
        return self.side_by_side(
            lambda: self._improve_actor(steps, orders), lambda: self._improve_critic(steps, orders)
        )

    def _improve_actor(self, steps: Steps, orders: list[torch.Tensor]) -> Figures:
        settings = self.settings
        losses: list[float] = []
        for part in (part for order in orders for part in self.minibatches(steps, order)):
            log_prob, entropy = part.judged_by(self.actor)
            log_ratio = (log_prob - part.log_prob).clamp(max=_MOST_LOG_RATIO)
            ratio = log_ratio.exp()
            divergence = (ratio.detach() - log_ratio.detach()).mean().item() - 1
            if losses and divergence > _KL_MARGIN * settings.target_kl:
                break
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            gain = torch.minimum(ratio * part.weight, clipped * part.weight).mean()
            losses.append(self.actor_optimiser.step([-settings.entropy * entropy - gain]))
        return {
            "actor_loss": fmean(losses),
            "actor_steps": len(losses),
            "entropy": entropy.item(),
            "kl": divergence,
        }

    def _improve_critic(self, steps: Steps, orders: list[torch.Tensor]) -> Figures:
        losses = [
            self.critic_optimiser.step([mse_loss(self.critic.forward(part.obs), part.target)])
            for order in orders
            for part in self.minibatches(steps, order)
        ]
        return {"critic_loss": fmean(losses)}
