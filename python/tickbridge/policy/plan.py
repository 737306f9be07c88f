"""Fits a model to a behavior: what goes into each input, and where the actions come out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod

import onnx

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError
from tickbridge.policy import rewriting, roles
from tickbridge.policy.batching import Batching, InputLayout, batch_axis, measure_outputs, row_dims
from tickbridge.policy.changes import warn_of_changes
from tickbridge.policy.conventions import recognise, sb3
from tickbridge.policy.metadata import read_metadata
from tickbridge.policy.model import Model, TensorInfo
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.outputs import Part, match_outputs
from tickbridge.policy.roles import MisfitError
from tickbridge.policy.sensors import SensorFeed, SensorInput, match_sensors


@dataclass(frozen=True)
class Plan:
    """Everything needed to run one model for one behavior.

    Attributes:
        feeds: For each input that reads sensors, how.
        memories: For each recurrent input, the output that gives its next value.
    """

    feeds: dict[str, SensorFeed]
    memories: dict[str, str]
    parts: list[Part]
    batching: Batching

    @property
    def outputs(self) -> list[str]:
        """The outputs that are read."""
        return list(dict.fromkeys([*(part.output for part in self.parts), *self.memories.values()]))

    def graph_of(self, model: Model) -> onnx.ModelProto:
        """Returns a copy of the model that gives just those, with logits for probabilities."""
        proto = rewriting.keep_outputs(model.proto, self.outputs)
        rewriting.make_logits(proto, [part.output for part in self.parts if part.kind == "logits"])
        return proto


def make_plan(model: Model, spec: BehaviorSpec, options: PolicyOptions) -> Plan:
    """Returns the plan, or raises an InputError that shows both sides."""
    trained = read_metadata(model.metadata)
    try:
        plan = _make_plan(model, _in_order_of(trained, spec) if trained else spec, options)
    except MisfitError as error:
        raise InputError(
            f"{model.path} does not fit the behavior '{spec.name}': {error}\n"
            f"  model inputs:  {'; '.join(map(str, model.inputs.values()))}\n"
            f"  model outputs: {'; '.join(map(str, model.outputs.values()))}\n"
            f"  behavior:      {spec}"
        ) from error.__cause__
    if trained:
        warn_of_changes(model.path, trained, spec)
    return plan


def _in_order_of(trained: BehaviorSpec, spec: BehaviorSpec) -> BehaviorSpec:
    """An input that joins several sensors needs them in the order that it was trained with."""
    places = {sensor.name: index for index, sensor in enumerate(trained.sensors)}
    sensors = sorted(spec.sensors, key=lambda sensor: places.get(sensor.name, len(places)))
    return replace(spec, sensors=tuple(sensors))


def _make_plan(model: Model, spec: BehaviorSpec, options: PolicyOptions) -> Plan:
    convention = recognise(model)
    mapped_inputs, mapped_outputs = _split_mapping(model, options.mapping)
    convention.check(spec, mapped_inputs)
    sensor_names = {sensor.name for sensor in spec.sensors}
    given = {n: role for n, role in convention.input_roles().items() if n not in sensor_names}
    given |= mapped_inputs
    special = {name: role for name, role in given.items() if role.startswith("@")}
    axes = {name: batch_axis(model, name, special.get(name)) for name in model.inputs}
    feeds = match_sensors(
        [SensorInput(t, row_dims(t, axes[n])) for n, t in model.inputs.items() if n not in special],
        spec,
        {name: role for name, role in given.items() if name not in special},
        convention.proposed_sensors(spec),
        convention.image_layout(),
    )
    layouts = {}
    for name, tensor in model.inputs.items():
        role = special.get(name)
        shape = feeds[name].shape if role is None else _row_shape(tensor, axes[name], role, spec)
        layouts[name] = InputLayout(tensor, axes[name], shape, role)
    memories = roles.memories(special)
    batching = measure_outputs(model, layouts, memories)
    for name, output in memories.items():
        if output not in batching.outputs or batching.outputs[output].width != layouts[name].width:
            raise MisfitError(f"output '{output}' is not the size of the memory '{name}'.")
    parts = match_outputs(
        {name: out for name, out in batching.outputs.items() if name not in memories.values()},
        spec,
        mapped_outputs,
        convention.output_roles(options.deterministic),
    )
    if sb3.needs_clipping(model):
        parts = [replace(p, kind="clamped") if p.kind == "values" else p for p in parts]
    if not parts:
        raise MisfitError("the behavior has no actions.")
    return Plan(feeds, memories, parts, batching)


def _split_mapping(
    model: Model, mapping: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    inputs, outputs = {}, {}
    for key, role in mapping.items():
        if not isinstance(role, str):
            raise MisfitError(f"the mapping's role for '{key}' must be text, not {role!r}.")
        if name := key if key in model.inputs else model.input_named(key):
            if role.startswith(roles.MEMORY):
                output = role.removeprefix(roles.MEMORY)
                inputs[name] = roles.MEMORY + (model.output_named(output) or output)
            elif role.startswith("@") and role not in roles.INPUT_ROLES:
                raise MisfitError(
                    f"'{role}' is not a role for the input '{key}'. Use sensors' names, "
                    f"{', '.join(roles.INPUT_ROLES)} or {roles.MEMORY}OUTPUT."
                )
            else:
                inputs[name] = role
        elif name := key if key in model.outputs else model.output_named(key):
            if role not in roles.OUTPUT_ROLES:
                raise MisfitError(
                    f"'{role}' is not a role for the output '{key}'. "
                    f"Use one of {', '.join(roles.OUTPUT_ROLES)}."
                )
            outputs[name] = role
        else:
            raise MisfitError(f"the mapping names '{key}', which is not an input or an output.")
    return inputs, outputs


def _row_shape(
    tensor: TensorInfo, axis: int | None, role: str, spec: BehaviorSpec
) -> tuple[int, ...]:
    """Returns one agent's shape for an input that does not read sensors."""
    branches = spec.discrete_branches
    needed = {roles.MASK: sum(branches), roles.PREVIOUS_ACTION: len(branches)}.get(role)
    open_size = spec.continuous_actions if role == roles.NOISE else needed
    dims = row_dims(tensor, axis)
    if dims is None:
        dims = ("?",) if open_size else ()
    sizes = [dim if isinstance(dim, int) else 1 for dim in dims]
    if open_size and dims and isinstance(dims[-1], str):
        sizes[-1] = open_size
    if needed is not None and prod(sizes) != needed:
        raise MisfitError(
            f"the input {tensor} needs {prod(sizes)} values for each agent, and the behavior's "
            f"discrete branches {list(branches)} give {needed}."
        )
    return tuple(sizes)
