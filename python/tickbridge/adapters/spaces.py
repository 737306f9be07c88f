"""A behavior in Gymnasium's terms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from tickbridge.adapters.actions import Checked, check
from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.errors import InputError


def _box(sensor: SensorSpec) -> spaces.Box:
    if sensor.dtype == "uint8":
        return spaces.Box(0, 255, sensor.shape, np.uint8)
    return spaces.Box(-np.inf, np.inf, sensor.shape, np.float32)


def observation_space(spec: BehaviorSpec) -> spaces.Space[Any]:
    if len(spec.sensors) == 1:
        return _box(spec.sensors[0])
    # From pairs, since Gymnasium would sort a dict.
    return spaces.Dict([(sensor.name, _box(sensor)) for sensor in spec.sensors])


def observation(obs: dict[str, NDArray[Any]]) -> Any:
    """Sensors' arrays, as a member of `observation_space` or a batch of them."""
    return next(iter(obs.values())) if len(obs) == 1 else obs


def is_mixed(spec: BehaviorSpec) -> bool:
    return bool(spec.continuous_actions and spec.discrete_branches)


def action_space(spec: BehaviorSpec) -> spaces.Space[Any]:
    branches = spec.discrete_branches or (1,)  # An agent with no actions has one choice.
    discrete: spaces.Space[Any] = (
        spaces.MultiDiscrete(list(branches)) if branches[1:] else spaces.Discrete(branches[0])
    )
    if not spec.continuous_actions:
        return discrete
    continuous = spaces.Box(-1, 1, (spec.continuous_actions,), np.float32)
    if spec.discrete_branches:
        return spaces.Dict({"continuous": continuous, "discrete": discrete})
    return continuous


def flat_action_space(spec: BehaviorSpec) -> spaces.Space[Any]:
    """For a library with no mixed space: the continuous actions, then a score for each choice."""
    if not is_mixed(spec):
        return action_space(spec)
    return spaces.Box(-1, 1, (spec.continuous_actions + sum(spec.discrete_branches),), np.float32)


def read_action(spec: BehaviorSpec, action: Any, who: str, rows: tuple[int, ...] = ()) -> Checked:
    """Takes a member of `action_space`, or a batch of them."""
    if not is_mixed(spec):
        return check(spec, action, action, rows, who)
    if not isinstance(action, Mapping) or action.keys() != {"continuous", "discrete"}:
        found = list(action) if isinstance(action, Mapping) else type(action).__name__
        raise InputError(
            f"{who}: the action must be a dict with 'continuous' and 'discrete', but got {found}."
        )
    return check(spec, action["continuous"], action["discrete"], rows, who)


def by_branch(spec: BehaviorSpec, choices: NDArray[Any]) -> list[NDArray[Any]]:
    """Splits the last axis, which has an entry for each choice of each branch."""
    return np.split(choices, np.cumsum(spec.discrete_branches[:-1], dtype=np.intp), axis=-1)


def mask_info(spec: BehaviorSpec, allowed: NDArray[np.bool_]) -> dict[str, Any]:
    """One agent's info, with its mask in the form that `action_space.sample(mask=...)` takes."""
    if not spec.discrete_branches:
        return {}
    mask: Any = allowed.astype(np.int8)
    if len(spec.discrete_branches) > 1:
        mask = tuple(by_branch(spec, mask))
    return {"action_mask": {"continuous": None, "discrete": mask} if is_mixed(spec) else mask}
