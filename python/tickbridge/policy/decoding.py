"""From a model's output arrays to actions."""

from collections.abc import Callable, Mapping, Sequence
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.batch import Actions, Batch
from tickbridge.policy.base import branch_columns
from tickbridge.policy.outputs import Part
from tickbridge.specs import BehaviorSpec

Decoder = Callable[[Batch], Actions]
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
        return lambda batch: Actions(continuous())
    choose = _discrete(discrete, spec, random)
    return lambda batch: Actions(continuous(), choose(batch))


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
    columns: _Columns, spec: BehaviorSpec, random: np.random.Generator | None
) -> Callable[[Batch], NDArray[Any]]:
    first_part, first = columns[0]
    if len(columns) == 1 and first_part.kind == "indices" and first.dtype.kind != "f":
        return lambda batch: first.astype(np.int32)
    branches = branch_columns(spec)
    shape = (len(first), len(branches))

    def choose(batch: Batch) -> NDArray[Any]:
        choices: NDArray[Any] = np.empty(shape, np.int32)
        for part, source in columns:
            targets = slice(part.target, part.target + (part.size if part.kind == "indices" else 1))
            if part.kind == "indices":
                chosen = np.rint(source) if source.dtype.kind == "f" else source
            else:
                allowed = batch.action_mask[:, branches[part.target]]
                chosen = _choose(part, source, allowed, random)
            if isnan(source.max()):
                # A NaN must reach the hub, which reports it, and not pass for a choice.
                choices = choices.astype(np.float32)
                chosen = np.where(np.isnan(source).any(axis=1, keepdims=True), np.nan, chosen)
            choices[:, targets] = chosen
        return choices

    return choose


def _choose(
    part: Part, source: NDArray[Any], allowed: NDArray[np.bool_], random: np.random.Generator | None
) -> NDArray[Any]:
    if part.kind == "sign":
        return allowed[:, 1:] & ((source > 0) | ~allowed[:, :1])
    # The largest of logits plus Gumbel noise is a sample of their softmax.
    scores = source if random is None else source + random.gumbel(size=source.shape)
    chosen: NDArray[np.intp] = np.where(allowed, scores, -np.inf).argmax(axis=1, keepdims=True)
    return chosen
