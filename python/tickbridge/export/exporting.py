"""From a model to the checked bytes of a .tbpolicy file."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import onnx

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.export.assembly import assemble
from tickbridge.export.compiler import Decision, Variant
from tickbridge.export.machine import UnsupportedError
from tickbridge.export.trials import Trial, made_up_trials
from tickbridge.export.verification import MismatchError, verify
from tickbridge.policy.exported import PolicyFile
from tickbridge.policy.model import Model
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.plan import make_plan
from tickbridge.policy.rewriting import MEANS

_ADVICE = "It can still be played with `tickbridge serve`, which runs it in ONNX Runtime."


class Export(NamedTuple):
    """A file's bytes, and the most by which they were seen to differ from ONNX Runtime."""

    data: bytes
    difference: float


def export_policy(
    model: onnx.ModelProto | str | os.PathLike[str],
    spec: BehaviorSpec,
    *,
    mapping: Mapping[str, str] | None = None,
) -> bytes:
    """Returns the bytes of a .tbpolicy file that plays as the model does.

    Args:
        model: An ONNX model, or its path.
        spec: The behavior, from `Hub.behaviors`.
        mapping: As for `load_policy`.

    Raises:
        InputError: The model is broken, does not fit, or has an operator that is not supported.
        BridgeError: The result does not agree with ONNX Runtime.
    """
    if isinstance(model, onnx.ModelProto):
        opened = Model(Path(f"{spec.name}.onnx"), model)
    else:
        opened = Model(Path(model).expanduser())
    return export_model(opened, spec, mapping or {}).data


def export_model(
    model: Model, spec: BehaviorSpec, mapping: Mapping[str, str], seen: Sequence[Trial] = ()
) -> Export:
    """`seen` are a game's own batches, on which the export is checked as well."""
    with warning_once():
        sampled = _variant(model, spec, PolicyOptions(mapping=mapping))
        deterministic = _variant(model, spec, PolicyOptions(mapping=mapping, deterministic=True))
    try:
        decisions = Decision(sampled, spec, None), Decision(deterministic, spec, MEANS)
        programs = (decision.builder.finish(decision.results) for decision in decisions)
        data = assemble(spec, sampled.memory_size, *programs)
    except UnsupportedError as error:
        raise InputError(
            f"{model.path} cannot be exported: it uses {error}, which is not supported in a game. "
            f"{_ADVICE}"
        ) from error
    try:
        file = PolicyFile(Path(f"{model.path} cannot be exported"), data)
    except InputError as error:
        raise InputError(f"{error} {_ADVICE}") from error
    try:
        return Export(data, verify(file, sampled, deterministic, [*made_up_trials(spec), *seen]))
    except MismatchError as error:
        raise MismatchError(f"{model.path} was not exported: {error}. {_ADVICE}") from error


@contextmanager
def warning_once() -> Iterator[None]:
    """An export fits its model to the behavior several times, and each time would warn."""
    log, said = logging.getLogger("tickbridge"), set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def _variant(model: Model, spec: BehaviorSpec, options: PolicyOptions) -> Variant:
    plan = make_plan(model, spec, options)
    return Variant(plan, plan.graph_of(model))
