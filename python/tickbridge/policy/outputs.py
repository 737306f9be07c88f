"""Which columns of a model's outputs hold each action."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.policy import roles
from tickbridge.policy.roles import MisfitError

_ACTION_NAMES = ("action", "actions", "logits")
_log = logging.getLogger("tickbridge")


@dataclass(frozen=True)
class Measured:
    """An output as a trial run gave it.

    Attributes:
        width: The number of values for each agent.
        shape: One agent's shape, or None if the batch is not the output's first axis.
    """

    dtype: np.dtype[Any]
    width: int
    shape: tuple[int, ...] | None


@dataclass(frozen=True)
class Part:
    """Columns of one output that give some of the actions.

    Attributes:
        kind: `values` and `clamped` (to ±1) are continuous actions, and `indices` are branches'
            choices. `logits` are one branch's scores, and a `sign` above 0 chooses 1 of two.
        target: The first continuous action, or branch, that the columns give.
    """

    kind: Literal["values", "clamped", "indices", "logits", "sign"]
    output: str
    start: int
    size: int
    target: int


def match_outputs(
    measured: Mapping[str, Measured],
    spec: BehaviorSpec,
    explicit: Mapping[str, str],
    conventional: Mapping[str, str],
) -> list[Part]:
    """Returns parts that give every action: by mapping, by the convention, then by shape."""
    given = _overridden(conventional, explicit)
    for name, role in given.items():
        if name not in measured:
            raise MisfitError(f"output '{name}' does not have a row for each agent.")
        if role in (roles.ACTIONS, roles.SORTED_ACTIONS):
            return _packed(name, measured[name].width, spec, role, confirmed=name in explicit)
    continuous = [name for name, role in given.items() if role == roles.CONTINUOUS]
    discrete = [name for name in given if name not in continuous]
    free = {name: output for name, output in measured.items() if name not in given}
    if spec.continuous_actions and not continuous:
        continuous = [_only_fit(free, spec, roles.CONTINUOUS)]
        del free[continuous[0]]
    if spec.discrete_branches and not discrete:
        discrete = [_only_fit(free, spec, roles.DISCRETE)]
    logits = any(given.get(name) == roles.LOGITS for name in discrete)
    return [
        *_continuous({name: measured[name] for name in continuous}, spec),
        *_discrete({name: measured[name] for name in discrete}, spec, logits),
    ]


def _overridden(conventional: Mapping[str, str], explicit: Mapping[str, str]) -> dict[str, str]:
    """A mapped output takes the place of the convention's outputs for that kind of action."""
    kinds = {roles.CONTINUOUS: {"c"}, roles.DISCRETE: {"d"}, roles.LOGITS: {"d"}}
    both = {"c", "d"}
    mapped = set().union(*(kinds.get(role, both) for role in explicit.values()))
    kept = {n: role for n, role in conventional.items() if mapped.isdisjoint(kinds.get(role, both))}
    return kept | dict(explicit)


def _only_fit(free: Mapping[str, Measured], spec: BehaviorSpec, role: str) -> str:
    branches = spec.discrete_branches
    if role == roles.CONTINUOUS:
        wanted, widths = (
            f"{spec.continuous_actions} continuous actions",
            {"f": spec.continuous_actions},
        )
    else:
        wanted = f"discrete branches {list(branches)}"
        widths = {"f": sum(branches), "i": len(branches), "u": len(branches)}
    fitting = [name for name, out in free.items() if widths.get(out.dtype.kind) == out.width]
    named = [name for name in fitting if name.removesuffix(":0") in _ACTION_NAMES]
    if len(named) == 1 or len(fitting) == 1:
        return (named or fitting)[0]
    if fitting:
        raise MisfitError(
            f"each of the outputs {', '.join(fitting)} could hold the {wanted}. "
            f"Choose with a mapping, such as --map {fitting[0]}={role}."
        )
    # Indices as floats are not taken unasked, since a value or a continuous action looks the same.
    doubtful = [name for name, out in free.items() if out.width == len(branches)]
    cure = ""
    if doubtful and role == roles.DISCRETE:
        cure = f" If '{doubtful[0]}' holds their indices, use --map {doubtful[0]}={role}."
    raise MisfitError(f"no output fits the behavior's {wanted}.{cure}")


def _continuous(outputs: Mapping[str, Measured], spec: BehaviorSpec) -> list[Part]:
    parts, total = [], 0
    for name, output in outputs.items():
        parts.append(Part("values", name, 0, output.width, total))
        total += output.width
    if total != spec.continuous_actions:
        raise MisfitError(
            f"it gives {total} continuous actions in '{', '.join(outputs)}', and the behavior "
            f"has {spec.continuous_actions}."
        )
    return parts


def _discrete(outputs: Mapping[str, Measured], spec: BehaviorSpec, logits: bool) -> list[Part]:
    branches = spec.discrete_branches
    total = sum(output.width for output in outputs.values())
    floats = all(output.dtype.kind == "f" for output in outputs.values())
    parts: list[Part] = []
    if floats and total == sum(branches):
        for name, output in outputs.items():
            start = 0
            while start < output.width and len(parts) < len(branches):
                size = branches[len(parts)]
                parts.append(Part("logits", name, start, size, len(parts)))
                start += size
            if start != output.width:
                raise MisfitError(
                    f"output '{name}' ends inside one of the branches {list(branches)}."
                )
        return parts
    if total != len(branches) or (logits and floats):
        raise MisfitError(
            f"it gives {total} discrete values in '{', '.join(outputs)}', and the behavior's "
            f"branches {list(branches)} need {len(branches)} indices or {sum(branches)} logits."
        )
    for name, output in outputs.items():
        parts.append(Part("indices", name, 0, output.width, sum(part.size for part in parts)))
    return parts


def _packed(name: str, width: int, spec: BehaviorSpec, role: str, confirmed: bool) -> list[Part]:
    """Lays out an output that holds every action, key after key, as Godot RL Agents does."""
    keys = _action_keys(spec)
    in_order = sorted(keys, key=lambda key: key[0])
    if role == roles.SORTED_ACTIONS:
        keys = in_order
    elif keys != in_order and not confirmed:
        _log.warning(
            "The model for '%s' is read in the declared order of its actions (%s). If its trainer "
            "sorted them by name, use --map %s=%s; --map %s=%s confirms this order.",
            *(spec.name, ", ".join(key[0] for key in keys), name, roles.SORTED_ACTIONS, name, role),
        )
    continuous, branches = spec.continuous_actions, spec.discrete_branches
    # With log deviations and logits (RLlib, or any discrete model), or one number an action.
    full = 2 * continuous + sum(branches)
    short = continuous + len(branches) if set(branches) <= {2} else full
    if width not in (full, short):
        expected = " or ".join(map(str, sorted({short, full})))
        raise MisfitError(
            f"output '{name}' has {width} values for each agent, and the behavior's actions "
            f"need {expected}."
        )
    parts, start = [], 0
    for _, kind, size, target in keys:
        if kind == "continuous":
            parts.append(Part("clamped", name, start, size, target))
            start += 2 * size if width == full else size
        elif width == full:
            parts.append(Part("logits", name, start, size, target))
            start += size
        else:
            parts.append(Part("sign", name, start, 1, target))
            start += 1
    return parts


def _action_keys(spec: BehaviorSpec) -> list[tuple[str, str, int, int]]:
    """Returns each key's name, kind, size and first action or branch, in declared order."""
    order: list[tuple[str, str, int]] = list(spec.action_order)
    if not order:
        order = [("", "continuous", spec.continuous_actions)] if spec.continuous_actions else []
        order += [("", "discrete", size) for size in spec.discrete_branches]
    keys, used = [], {"continuous": 0, "discrete": 0}
    for name, kind, size in order:
        keys.append((name, kind, size, used[kind]))
        used[kind] += size if kind == "continuous" else 1
    return keys
