"""The policies that need no file."""

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.policy.base import branch_columns, random_generator


class RandomPolicy:
    """Continuous actions uniform in [-1, 1), and discrete ones uniform over the allowed choices."""

    def __init__(self, spec: BehaviorSpec, seed: int | None = None) -> None:
        self._continuous_actions = spec.continuous_actions
        self._branches = branch_columns(spec)
        self._random = random_generator(seed, spec)

    def act(self, batch: Batch) -> Actions:
        rows = len(batch.agent_id)
        actions = Actions()
        if self._continuous_actions:
            shape = (rows, self._continuous_actions)
            actions.continuous = self._random.uniform(-1.0, 1.0, shape).astype(np.float32)
        if self._branches:
            # Allowed choices score in [1, 2), and so beat every forbidden one.
            scores = self._random.random(batch.action_mask.shape)
            scores += batch.action_mask
            discrete = np.empty((rows, len(self._branches)), np.int32)
            for branch, columns in enumerate(self._branches):
                discrete[:, branch] = scores[:, columns].argmax(axis=1)
            actions.discrete = discrete
        return actions


class HeuristicPolicy:
    """Hands every decision to the agent's own heuristic in the game."""

    def act(self, batch: Batch) -> Actions:
        return Actions(heuristic=True)


class GamePolicy:
    """Leaves every decision to what the game does with no hub: its own policy, or its heuristic."""

    def act(self, batch: Batch) -> Actions:
        return Actions(game=True)
