"""Keeps a wild reward from setting the critic's scale, and notices it.

The critic predicts in units of the returns' deviation. One reward that is thousands of times the
others would inflate that unit for the rest of a run, until the critic's errors drown every real
reward. So the critic learns rewards only up to a limit, which grows each time that it is reached.
The actor always gets the whole reward, so that a rare one that is real counts from the first time.
"""

from typing import NamedTuple

import numpy as np

from tickbridge.train.rollout import Floats

_GROWTH = 10.0  # The limit is this many times the largest reward so far.
_COMMON = 0.02  # A reward that this share of a rollout's steps reaches is never limited.
_FIRST_LIMIT = 1.0  # while nothing else has been earned that could give a scale
_WILD_FACTOR = 200.0  # A wild reward is this many times all the others,
_WILD_ROLLOUTS = 2  # and it came in so many rollouts at most.
_REMEMBERED = 65  # of the largest rewards; a group's reward comes once for each member


class Reward(NamedTuple):
    value: float
    steps: int  # of its behavior, when it was learned from


class Wild(NamedTuple):
    largest: Reward
    rewards: int
    others: float  # the size of the largest other reward


class RewardScale:
    """
    Attributes:
        reach: The size of the largest reward that the critic has learned from.
    """

    def __init__(self) -> None:
        self.reach = 0.0
        self._largest: list[Reward] = []  # by size, the largest first

    def limit(self, rewards: Floats, steps: int) -> float:
        """Takes in a rollout's rewards, and returns the size up to which the critic learns them."""
        sizes = np.abs(rewards)
        largest = float(sizes.max())
        known = self._largest
        if len(known) < _REMEMBERED or largest > abs(known[-1].value):
            found = [Reward(r, steps) for r in rewards[sizes.argsort()[-_REMEMBERED:]].tolist()]
            self._largest = sorted(known + found, key=lambda r: -abs(r.value))[:_REMEMBERED]
        if largest > _GROWTH * self.reach:
            self.reach = max(self.reach, float(np.quantile(sizes, 1 - _COMMON, method="lower")))
        limit = _GROWTH * self.reach or _FIRST_LIMIT
        self.reach = max(self.reach, min(largest, limit))
        return limit

    def wild(self) -> Wild | None:
        """The rewards that have stood far above all others until now, if any have."""
        known = self._largest
        for count in range(len(known) - 1, 0, -1):
            others, rollouts = abs(known[count].value), {each.steps for each in known[:count]}
            is_apart = abs(known[count - 1].value) > _WILD_FACTOR * others > 0
            if is_apart and len(rollouts) <= _WILD_ROLLOUTS:
                return Wild(known[0], count, others)
        return None
