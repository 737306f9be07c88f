"""The steps that one update learns from, and their returns."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.errors import InputError
from tickbridge.train.steps import Arrays

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class Rollout:
    """A row for each step. One agent's steps lie together, in their order.

    Attributes:
        columns: What else the policy was given, and what it drew; `Experience` names them.
        reward: What followed the actions.
        continues: The next row is this episode's next step.
        cut: The rows after which the episode had a future that is not here, because it was
            truncated or is still being played. After any other last row, it terminated.
        cut_obs: What each of those rows led to.
        cut_columns: The same, for the columns that a critic reads.
    """

    obs: Arrays
    columns: Arrays
    reward: Floats
    continues: NDArray[np.bool_]
    cut: NDArray[np.intp]
    cut_obs: Arrays
    cut_columns: Arrays

    def __post_init__(self) -> None:
        if not len(self):
            raise InputError("Learning from a rollout: it is empty.")
        for name in ("reward", "continues"):
            expect_shape(f"Storing {name}", getattr(self, name).shape, (len(self),))
        for name, table in (*self.columns.items(), *self.obs.items()):
            expect_shape(f"Storing {name}", table.shape, (len(self), *table.shape[1:]))

    def __len__(self) -> int:
        return len(self.reward)

    @property
    def is_informative(self) -> bool:
        """Some steps earned more than others, or an episode's termination ended the earning."""
        terminations = np.count_nonzero(~self.continues) - len(self.cut)
        return bool(np.ptp(self.reward) or (terminations and self.reward[0]))

    def following(self, values: Floats, cut_values: Floats) -> Floats:
        """Given a number for `obs` and for `cut_obs`: that of what each step led to, or else 0."""
        expect_shape("Estimating advantages", values.shape, (len(self),))
        expect_shape("Bootstrapping", cut_values.shape, self.cut.shape)
        following = np.roll(values, -1) * self.continues
        following[self.cut] = cut_values
        return following

    def returns(self, gamma: float) -> Floats:
        """Each step's discounted rewards, as far as they are here."""
        return _discounted_sums(self.reward, gamma * self.continues)

    def advantages(
        self, values: Floats, cut_values: Floats, gamma: float, lambda_: float
    ) -> Floats:
        """Generalised advantage estimates, given the values of `obs` and of `cut_obs`."""
        td_errors = self.reward + gamma * self.following(values, cut_values) - values
        return _discounted_sums(td_errors, gamma * lambda_ * self.continues)


def joined(parts: Sequence[Rollout]) -> Rollout:
    """One rollout with the steps of all."""

    def tables(name: str) -> Arrays:
        each = [getattr(part, name) for part in parts]
        return {key: np.concatenate([table[key] for table in each]) for key in each[0]}

    starts = itertools.accumulate(map(len, parts), initial=0)
    return Rollout(
        *(tables("obs"), tables("columns")),
        reward=np.concatenate([part.reward for part in parts]),
        continues=np.concatenate([part.continues for part in parts]),
        cut=np.concatenate([part.cut + start for part, start in zip(parts, starts, strict=False)]),
        cut_obs=tables("cut_obs"),
        cut_columns=tables("cut_columns"),
    )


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
