"""From a model's output arrays to actions."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.batch import Actions
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.policy.base import branch_columns
from tickbridge.policy.outputs import Part

Mask = NDArray[np.bool_]
Decoder = Callable[[Mask], Actions]
_Columns = list[tuple[Part, NDArray[Any]]]


def make_decoder(
    parts: Sequence[Part],
    outputs: Mapping[str, NDArray[Any]],
    spec: BehaviorSpec,
    random: np.random.Generator | None,
) -> Decoder:
    """Returns a call that reads what `outputs`, each `[rows, width]`, then hold into new arrays.

    Logits are sampled with `random`; without it, the first maximum wins.
    """
    columns = [(p, outputs[p.output][:, p.start : p.start + p.size]) for p in parts]
    continuous = _continuous([c for c in columns if c[0].kind in ("values", "clamped")])
    discrete = [c for c in columns if c[0].kind in ("indices", "logits", "sign")]
    if not discrete:
        return lambda mask: Actions(continuous())
    read = [outputs[name] for name in {part.output for part, _ in discrete}]
    choose = _discrete(discrete, read, spec, random)
    return lambda mask: Actions(continuous(), choose(mask))


def _continuous(columns: _Columns) -> Callable[[], NDArray[np.float32] | None]:
    if not columns:
        return lambda: None
    sources = [source for _, source in sorted(columns, key=lambda column: column[0].target)]
    clamped = columns[0][0].kind == "clamped"
    if len(sources) == 1 and sources[0].dtype == np.float32 and not clamped:
        return sources[0].copy
    low, high = np.float32(-1), np.float32(1)

    def join() -> NDArray[np.float32]:
        values: NDArray[np.float32] = np.concatenate(sources, axis=1, dtype=np.float32)
        if clamped:
            np.minimum(np.maximum(values, low, out=values), high, out=values)
        return values

    return join


def _discrete(
    columns: _Columns,
    outputs: list[NDArray[Any]],
    spec: BehaviorSpec,
    random: np.random.Generator | None,
) -> Callable[[Mask], NDArray[Any]]:
    first_part, first = columns[0]
    if len(columns) == 1 and first_part.kind == "indices" and first.dtype.kind != "f":
        return lambda mask: first.astype(np.int32)
    branches = branch_columns(spec)
    shape = (len(first), len(branches))

    def choose(action_mask: Mask) -> NDArray[Any]:
        # Most games mask nothing, and searching bytes is far quicker than numpy's `all`.
        mask = action_mask if 0 in action_mask.tobytes() else None
        choices = np.empty(shape, np.int32)
        for part, source in columns:
            if part.kind == "indices":
                choices[:, _targets(part)] = np.rint(np.nan_to_num(source))
            else:
                allowed = None if mask is None else mask[:, branches[part.target]]
                choices[:, part.target] = _choose(part, source, allowed, random)
        for output in outputs:
            if isnan(np.vdot(output, output)):
                return _with_nans(choices, columns)
        return choices

    return choose


def _choose(
    part: Part,
    source: NDArray[Any],
    allowed: NDArray[np.bool_] | None,
    random: np.random.Generator | None,
) -> NDArray[Any]:
    if part.kind == "sign":
        wanted = source[:, 0] > 0
        return wanted if allowed is None else allowed[:, 1] & (wanted | ~allowed[:, 0])
    # The largest of logits plus Gumbel noise is a sample of their softmax.
    scores = source if random is None else source + random.gumbel(size=source.shape)
    if allowed is not None:
        scores = np.where(allowed, scores, -np.inf)
    chosen: NDArray[np.intp] = scores.argmax(1)
    return chosen


def _with_nans(choices: NDArray[np.int32], columns: _Columns) -> NDArray[Any]:
    """A NaN must reach the hub, which reports it, and not pass for a choice."""
    marked = choices.astype(np.float32)
    for part, source in columns:
        marked[np.isnan(source).any(axis=1), _targets(part)] = np.nan
    return marked if np.isnan(marked).any() else choices


def _targets(part: Part) -> slice:
    return slice(part.target, part.target + (part.size if part.kind == "indices" else 1))
