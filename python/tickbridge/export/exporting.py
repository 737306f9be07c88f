"""From a model to the checked bytes of a .tbpolicy file."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import onnx

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.export.assembly import assemble
from tickbridge.export.compiler import Decision, Variant
from tickbridge.export.fidelity import made_up_agreement
from tickbridge.export.machine import UnsupportedError
from tickbridge.export.quantization import quantize
from tickbridge.export.trials import Trial, made_up_trials
from tickbridge.export.verification import MismatchError, verify
from tickbridge.policy.exported import PolicyFile
from tickbridge.policy.metadata import read_metadata
from tickbridge.policy.model import Model
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.plan import make_plan
from tickbridge.policy.rewriting import MEANS

_ADVICE = "It can still be played with `tickbridge serve`, which runs it in ONNX Runtime."


class Export(NamedTuple):
    """A file's bytes, and the most by which they were seen to differ from ONNX Runtime.

    Attributes:
        int8: The same policy with 8-bit weights, if it was asked for. It is not checked yet.
    """

    data: bytes
    difference: float
    int8: bytes | None = None

    def files(self) -> tuple[PolicyFile, PolicyFile]:
        """Returns the float32 policy and the 8-bit one."""
        assert self.int8 is not None
        return PolicyFile(Path("The export"), self.data), PolicyFile(
            Path("The 8-bit export"), self.int8
        )


def export_policy(
    model: onnx.ModelProto | str | os.PathLike[str],
    spec: BehaviorSpec,
    *,
    mapping: Mapping[str, str] | None = None,
    int8: bool = False,
) -> bytes:
    """Returns the bytes of a .tbpolicy file that plays as the model does.

    Args:
        model: An ONNX model, or its path.
        spec: The behavior, from `Hub.behaviors`.
        mapping: As for `load_policy`.
        int8: Rounds the weights to 8 bits, which is faster and a quarter of the size.

    Raises:
        InputError: The model is broken, does not fit, or has an operator that is not supported.
        BridgeError: The result does not agree with ONNX Runtime, or loses too much in 8 bits.
    """
    if isinstance(model, onnx.ModelProto):
        opened = Model(Path(f"{spec.name}.onnx"), model)
    else:
        opened = Model(Path(model).expanduser())
    export = export_model(opened, spec, mapping or {}, int8=int8)
    if export.int8 is None:
        return export.data
    made_up_agreement(*export.files()).check()
    return export.int8


def export_model(
    model: Model,
    spec: BehaviorSpec,
    mapping: Mapping[str, str],
    seen: Sequence[Trial] = (),
    *,
    int8: bool = False,
) -> Export:
    """`seen` are a game's own batches, on which the export is checked as well."""
    with warning_once():
        sampled = _variant(model, spec, PolicyOptions(mapping=mapping))
        deterministic = _variant(model, spec, PolicyOptions(mapping=mapping, deterministic=True))
    if (trained := read_metadata(model.metadata)) and trained.settings:
        # The file remembers what the model learned with, whatever the game is like by now.
        spec = replace(spec, settings=trained.settings)
    try:
        decisions = Decision(sampled, spec, None), Decision(deterministic, spec, MEANS)
        programs = [decision.builder.finish(decision.results) for decision in decisions]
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
        difference = verify(file, sampled, deterministic, [*made_up_trials(spec), *seen])
    except MismatchError as error:
        raise MismatchError(f"{model.path} was not exported: {error}. {_ADVICE}") from error
    quantized = assemble(spec, sampled.memory_size, *map(quantize, programs)) if int8 else None
    return Export(data, difference, quantized)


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
