"""Checks a policy's actions and writes them to the tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickbridge.bridge.batch import Actions, Decider
from tickbridge.bridge.columns import Request
from tickbridge.bridge.hub.table import Rows
from tickbridge.bridge.transport.doorbell import first_non_finite
from tickbridge.errors import InputError

_FLOAT32 = np.dtype(np.float32)


def _as_array(
    given: ArrayLike | None, shape: tuple[int, ...], kinds: str, what: str, behavior: str
) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:
        found = "rows of different lengths"
    else:
        if array.shape == shape and array.dtype.kind in kinds:
            return array
        found = "none" if given is None else f"{array.dtype} of shape {array.shape}"
    wanted = "bools" if kinds == "b" else "numbers"
    raise InputError(
        f"behavior '{behavior}': Actions.{what} must be {wanted} of shape {shape}, "
        f"one row for each deciding agent, but got {found}."
    )


def _has_values(given: ArrayLike | None) -> bool:
    return given is not None and np.size(given) > 0


def _spell(number: object) -> str:
    return str(number).replace("nan", "NaN").replace("inf", "infinity")


def _refuse(rows: Rows, row: int, what: str) -> InputError:
    return InputError(
        f"behavior '{rows.table.name}', agent (id {rows.batch.agent_id[row]}): {what}. "
        "No action was sent. Check the policy, and what it was given."
    )


def _check_continuous(rows: Rows) -> None:
    count = rows.continuous.size
    if (index := first_non_finite(rows.table.continuous_address, count)) < count:
        row, column = divmod(index, rows.continuous.shape[1])
        value = _spell(rows.continuous[row, column])
        raise _refuse(rows, row, f"its continuous action is {value} at index {column}")


def _write_discrete(rows: Rows, chosen: NDArray[Any]) -> None:
    if chosen.dtype.kind == "f":
        outside = ~((chosen >= 0) & (chosen < rows.table.branches) & (chosen == np.rint(chosen)))
    else:  # as unsigned numbers, negative ones are too large as well
        outside = chosen.astype(np.uint64) >= rows.table.branches
    if np.count_nonzero(outside):
        row, branch = np.argwhere(outside)[0]
        what = f"its action is {_spell(chosen[row, branch])} in branch {branch}"
        raise _refuse(rows, row, f"{what}, which has {rows.table.branches[branch]} choices")
    rows.discrete[...] = chosen


def write_actions(parts: list[Rows], actions: Actions) -> bool:
    """Spreads one behavior's actions over the engines whose rows were joined.

    Returns whether rows may have been left to the game.
    """
    rows = parts[0]
    spec = rows.table.spec
    given = actions.continuous
    # What a model gives for one engine needs no conversion. This is the path that counts.
    if (
        type(given) is np.ndarray
        and len(parts) == 1
        and given.shape == rows.continuous.shape
        and given.dtype is _FLOAT32
        and actions.heuristic is None
        and actions.game is None
        and actions.discrete is None
        and not (spec.discrete_branches or rows.table.leaves_rows)
    ):
        rows.continuous[...] = given
        _check_continuous(rows)
        return False
    _convert_and_write(parts, actions)
    return rows.table.leaves_rows


def _requests(actions: Actions, size: int, behavior: str) -> NDArray[np.uint8] | None:
    if actions.heuristic is None and actions.game is None:
        return None
    requests = np.zeros(size, np.uint8)
    for what, request in (("game", Request.LEAVE_TO_GAME), ("heuristic", Request.USE_HEURISTIC)):
        given = getattr(actions, what)
        if isinstance(given, bool | np.bool_):
            requests[: size if given else 0] = request
        elif given is not None:
            requests[_as_array(given, (size,), "b", what, behavior)] = request
    if not requests.any():
        return None
    if actions.decider is not None:
        decider = _as_array(actions.decider, (size,), "iu", "decider", behavior)
        requests[(decider == Decider.HEURISTIC.value) & (requests != 0)] = (
            Request.OVERRULE_HEURISTIC
        )
        requests[decider == Decider.POLICY.value] = Request.USE_ACTIONS
    return requests


def _convert_and_write(parts: list[Rows], actions: Actions) -> None:
    spec = parts[0].table.spec
    size = sum([rows.size for rows in parts])
    unused = continuous = discrete = None
    if (requests := _requests(actions, size, spec.name)) is not None:
        unused = (requests == Request.USE_HEURISTIC) | (requests == Request.LEAVE_TO_GAME)
    needed = unused is None or not unused.all()
    if needed and (spec.continuous_actions or _has_values(actions.continuous)):
        shape = (size, spec.continuous_actions)
        continuous = _as_array(actions.continuous, shape, "fiub", "continuous", spec.name)
    if needed and (spec.discrete_branches or _has_values(actions.discrete)):
        shape = (size, len(spec.discrete_branches))
        discrete = _as_array(actions.discrete, shape, "fiub", "discrete", spec.name)
    if unused is not None:
        # Those rows' actions are never used, so they may be anything.
        continuous = None if continuous is None else np.where(unused[:, None], 0, continuous)
        discrete = None if discrete is None else np.where(unused[:, None], 0, discrete)
    start = 0
    for rows in parts:
        own = slice(start, start + rows.size)
        start += rows.size
        if requests is not None or rows.table.leaves_rows:
            rows.heuristic[...] = Request.USE_ACTIONS if requests is None else requests[own]
            rows.decider[...] = Decider.NOBODY.value
            rows.table.leaves_rows = requests is not None
        if continuous is not None:
            if continuous.dtype is _FLOAT32:
                rows.continuous[...] = continuous[own]
            else:
                with np.errstate(over="ignore"):
                    rows.continuous[...] = continuous[own]
            _check_continuous(rows)
        if discrete is not None:
            _write_discrete(rows, discrete[own])
