"""Checks a learner's actions, so that a refusal comes before any engine has moved."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError


class Checked(NamedTuple):
    """One agent's action, or with a leading axis, several."""

    continuous: NDArray[np.float32] | None
    discrete: NDArray[Any] | None


def as_numbers(given: Any, shape: tuple[int, ...], who: str) -> NDArray[Any]:
    """A last axis of length 1 may be left out."""
    try:
        array = np.asarray(given)
    except ValueError:
        found = "rows of different lengths"
    else:
        if array.dtype.kind in "fiub":
            if array.shape == shape:
                return array
            if (*array.shape, 1) == shape:
                return array[..., None]
        found = f"{array.dtype} of shape {array.shape}"
    raise InputError(f"{who}: the action must be numbers of shape {shape}, but got {found}.")


def finite(values: NDArray[Any], who: str) -> NDArray[np.float32]:
    if values.dtype != np.float32:
        with np.errstate(over="ignore"):
            values = values.astype(np.float32)
    if not np.isfinite(values).all():
        index = np.argwhere(~np.isfinite(values))[0].tolist()
        what = "NaN" if np.isnan(values[*index]) else "infinite"
        raise InputError(f"{who}: the action is {what} at index {index}. Check the policy.")
    return values


def check(
    spec: BehaviorSpec, continuous: Any, discrete: Any, rows: tuple[int, ...], who: str
) -> Checked:
    """`rows` is `()` for one agent. A kind of action that the behavior lacks is ignored."""
    values = choices = None
    if spec.continuous_actions:
        values = finite(as_numbers(continuous, (*rows, spec.continuous_actions), who), who)
    if branches := spec.discrete_branches:
        choices = as_numbers(discrete, (*rows, len(branches)), who)
        valid = (choices >= 0) & (choices < branches)
        if choices.dtype.kind == "f":
            valid &= choices == np.rint(choices)
        if not valid.all():
            index = np.argwhere(~valid)[0].tolist()
            raise InputError(
                f"{who}: the action is {choices[*index]} at index {index}, "
                f"but must be a whole number from 0 to {branches[index[-1]] - 1}."
            )
    return Checked(values, choices)
