"""The steps that one update learns from, and their returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.errors import InputError

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class Rollout:
    """A row for each step. One agent's steps lie together, in their order.

    Attributes:
        continuous: As drawn, before they were clipped.
        log_prob: Of the actions, under the policy that drew them.
        reward: What followed the actions.
        continues: The next row is this episode's next step.
        cut: The rows after which the episode had a future that is not here, because it was
            truncated or is still being played. After any other last row, it terminated.
        cut_obs: What each of those rows led to.
    """

    obs: Mapping[str, NDArray[Any]]
    mask: NDArray[np.bool_]
    continuous: NDArray[np.float32]
    discrete: NDArray[np.int64]
    log_prob: NDArray[np.float32]
    reward: NDArray[np.float32]
    continues: NDArray[np.bool_]
    cut: NDArray[np.intp]
    cut_obs: Mapping[str, NDArray[Any]]

    def __post_init__(self) -> None:
        if not len(self):
            raise InputError("Learning from a rollout: it is empty.")
        for name in ("log_prob", "reward", "continues"):
            expect_shape(f"Storing {name}", getattr(self, name).shape, (len(self),))
        tables = {"masks": self.mask, "continuous": self.continuous, "discrete": self.discrete}
        for name, table in (*tables.items(), *self.obs.items()):
            expect_shape(f"Storing {name}", table.shape, (len(self), *table.shape[1:]))

    def __len__(self) -> int:
        return len(self.reward)

    def returns(self, gamma: float) -> Floats:
        """Each step's discounted rewards, as far as they are here."""
        return _discounted_sums(self.reward, gamma * self.continues)

    def advantages(
        self, values: Floats, cut_values: Floats, gamma: float, lambda_: float
    ) -> Floats:
        """Generalised advantage estimates, given the values of `obs` and of `cut_obs`."""
        expect_shape("Estimating advantages", values.shape, (len(self),))
        expect_shape("Bootstrapping", cut_values.shape, self.cut.shape)
        following = np.roll(values, -1) * self.continues
        following[self.cut] = cut_values
        surprises = self.reward + gamma * following - values
        return _discounted_sums(surprises, gamma * lambda_ * self.continues)


def expect_shape(operation: str, got: tuple[int, ...], expected: tuple[int, ...]) -> None:
    """numpy would often broadcast such a mistake into wrong numbers."""
    if got != expected:
        raise InputError(f"{operation}: got shape {got}, but expected {expected}.")


def standardised(values: Floats) -> Floats:
    if not len(values):
        raise InputError("Standardising returns: there are none.")
    result: Floats = (values - values.mean()) / (values.std() + 1e-6)
    return result


def _discounted_sums(terms: Floats, factors: Floats) -> Floats:
    """Solves `sums[i] = terms[i] + factors[i] * sums[i + 1]`, doubling its reach with each pass."""
    sums, factors = terms.astype(np.float64), factors.astype(np.float64)
    reach = 1
    while reach < len(sums) and factors.any():
        sums[:-reach] += factors[:-reach] * sums[reach:]
        factors[:-reach] *= factors[reach:]
        reach *= 2
    return sums
