"""What can be said of a model without a game."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tickbridge.bridge.specs import spec_fields
from tickbridge.errors import InputError
from tickbridge.policy import rewriting, roles
from tickbridge.policy.batching import InputLayout, batch_axis, measure_outputs, row_dims
from tickbridge.policy.conventions import recognise
from tickbridge.policy.exported import RANDOM_BYTES, PolicyFile, state_addresses
from tickbridge.policy.metadata import read_metadata
from tickbridge.policy.model import Model, TensorInfo
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.sessions import open_session

BATCH_SIZES = (1, 4, 16, 64, 256, 1024)
_SECONDS_A_SIZE = 0.15
_SLOWEST_CALL_SECONDS = 0.5  # Larger batches are left out after a call this slow.


def describe(model: Model) -> dict[str, Any]:
    """Returns the convention, the tensors and their roles, as plain data."""
    convention = recognise(model)
    input_roles = convention.input_roles()
    memories = roles.memories(input_roles).values()
    sampled, deterministic = convention.output_roles(False), convention.output_roles(True)
    output_roles = {name: "constant" for name in model.outputs if model.constant(name) is not None}
    output_roles |= {name: f"{role} (deterministic)" for name, role in deterministic.items()}
    output_roles |= {
        name: role if name in deterministic else f"{role} (sampled)"
        for name, role in sampled.items()
    }
    output_roles |= dict.fromkeys(memories, "memory")
    trained_on = read_metadata(model.metadata)
    return {
        "convention": convention.name,
        "title": convention.title(),
        "inputs": [_entry(t, input_roles.get(t.name, "sensor")) for t in model.inputs.values()],
        "outputs": [
            _entry(t, output_roles.get(t.name, "unused" if sampled else "matched by shape"))
            for t in model.outputs.values()
        ],
        "dropped_outputs": model.dangling,
        "recurrent": bool(memories),
        "samples_in_graph": rewriting.samples(model.proto),
        "trained_on": trained_on and spec_fields(trained_on),
    }


def time_by_batch_size(model: Model, options: PolicyOptions) -> dict[int, float]:
    """Returns the median seconds of one inference, bound and chunked as it is when served."""
    convention = recognise(model)
    input_roles = convention.input_roles()
    layouts = {name: _layout(model, name, input_roles.get(name)) for name in model.inputs}
    memories = roles.memories(input_roles)
    try:
        batching = measure_outputs(model, layouts, memories)
    except roles.MisfitError as error:
        raise InputError(f"{model.path} cannot be timed: {error}") from error
    wanted = [*(convention.output_roles(False) or batching.outputs), *memories.values()]
    read = {name: output for name, output in batching.outputs.items() if name in wanted}
    if not read:
        raise InputError(f"{model.path} cannot be timed: no output has a row for each agent.")
    session = open_session(rewriting.keep_outputs(model.proto, read), options)

    def calls() -> Iterator[Callable[[], object]]:
        for rows in BATCH_SIZES:
            inputs = {v.name: layouts[v.name].filled(rows) for v in session.get_inputs()}
            outputs = {name: np.zeros((rows, out.width), out.dtype) for name, out in read.items()}
            yield batching.bind(session, rows, inputs, outputs)

    return _time(calls())


def describe_exported(file: PolicyFile) -> dict[str, Any]:
    """Returns what a .tbpolicy file says of itself, under the keys that `describe` has."""
    spec = file.spec
    inputs = [(sensor.name, sensor.dtype, sensor.shape, "sensor") for sensor in spec.sensors]
    outputs = []
    if spec.continuous_actions:
        outputs.append(("continuous", "float32", spec.continuous_actions, roles.CONTINUOUS))
    if spec.discrete_branches:
        outputs.append(("discrete", "int32", len(spec.discrete_branches), roles.DISCRETE))
    return {
        "convention": "tbpolicy",
        "title": f"an exported policy of {len(file.data):,} bytes, which runs inside the game",
        "inputs": [_entry(TensorInfo(n, np.dtype(t), ("agents", *s)), r) for n, t, s, r in inputs],
        "outputs": [_entry(TensorInfo(n, np.dtype(t), ("agents", s)), r) for n, t, s, r in outputs],
        "dropped_outputs": [],
        "recurrent": file.state_size > RANDOM_BYTES,
        "samples_in_graph": False,
        "trained_on": spec_fields(spec),
    }


def time_exported(file: PolicyFile) -> dict[int, float]:
    """Returns the median seconds of one sampled decision by batch size, as a game makes it."""

    def calls() -> Iterator[Callable[[], object]]:
        for rows in BATCH_SIZES:
            obs = {s.name: np.zeros((rows, *s.shape), s.dtype) for s in file.spec.sensors}
            mask = np.ones((rows, sum(file.spec.discrete_branches)), bool)
            states = np.zeros((rows, file.state_size), np.uint8)
            yield file.bind(obs, mask, state_addresses(states), deterministic=False)

    return _time(calls())


def _time(calls: Iterator[Callable[[], object]]) -> dict[int, float]:
    """`calls` has one for each batch size, and keeps its arrays alive until the next."""
    seconds = {}
    for rows, run in zip(BATCH_SIZES, calls, strict=True):
        run()
        times: list[float] = []
        deadline = time.perf_counter() + _SECONDS_A_SIZE
        while (start := time.perf_counter()) < deadline or not times:
            run()
            times.append(time.perf_counter() - start)
        seconds[rows] = statistics.median(times)
        if seconds[rows] > _SLOWEST_CALL_SECONDS:
            break
    return seconds


def _entry(tensor: TensorInfo, role: str) -> dict[str, Any]:
    shape = None if tensor.dims is None else list(tensor.dims)
    return {"name": tensor.name, "dtype": str(tensor.dtype), "shape": shape, "role": role}


def _layout(model: Model, name: str, role: str | None) -> InputLayout:
    """Gives size 1 to the axes that only a game could settle."""
    tensor, axis = model.inputs[name], batch_axis(model, name, role)
    shape = tuple(dim if isinstance(dim, int) else 1 for dim in row_dims(tensor, axis) or ())
    return InputLayout(tensor, axis, shape, role)
