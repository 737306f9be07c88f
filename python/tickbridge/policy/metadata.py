"""The layout that a model was trained on, stored in its ONNX metadata."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

import onnx

from tickbridge.bridge.specs import BehaviorSpec, read_spec, spec_fields
from tickbridge.errors import InputError

__all__ = ["write_metadata"]

KEY = "tickbridge"
VERSION = 1


def write_metadata(model: onnx.ModelProto, spec: BehaviorSpec) -> None:
    """Records a behavior's sensors and actions in the model, in place of any earlier record."""
    fields = spec_fields(replace(spec, model=""))
    record = {"version": VERSION, "behavior": fields.pop("name"), **fields}
    others = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, {**others, KEY: json.dumps(record)})


def read_metadata(metadata: Mapping[str, str]) -> BehaviorSpec | None:
    """Returns the behavior that a model's metadata records, if it records one."""
    if KEY not in metadata:
        return None
    try:
        record = json.loads(metadata[KEY])
        if record["version"] != VERSION:
            raise InputError(
                f"The model's metadata has version {record['version']}, and this tickbridge reads "
                f"version {VERSION}. Upgrade tickbridge."
            )
        return read_spec({"name": record["behavior"], **record})
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The model's '{KEY}' metadata is damaged ({error!r}). Export the model again."
        ) from error


def layout_changes(
    trained: BehaviorSpec, now: BehaviorSpec, mapped: Collection[str] = ()
) -> list[str]:
    """Returns a phrase for each difference that matters to a model.

    Sensors go by name, so their order is free. A user who has `mapped` tensors by hand has
    answered for those, and for the sensors that the game has gained.
    """
    sensors = {sensor.name: sensor for sensor in now.sensors}
    changes = []
    for old in trained.sensors:
        new = sensors.pop(old.name, None)
        if old.name in mapped:
            continue
        if new is None:
            changes.append(f"sensor '{old.name}' was removed")
            continue
        for what, before, after in (
            ("shape", list(old.shape), list(new.shape)),
            ("type", old.dtype, new.dtype),
            ("stack", old.stack, new.stack),
        ):
            if before != after:
                changes.append(f"sensor '{old.name}' had {what} {before} and now has {after}")
    if not mapped:
        changes += [f"sensor '{name}' was added" for name in sensors]
    if trained.continuous_actions != now.continuous_actions:
        changes.append(
            f"there were {trained.continuous_actions} continuous actions "
            f"and now are {now.continuous_actions}"
        )
    if trained.discrete_branches != now.discrete_branches:
        changes.append(
            f"the discrete branches were {list(trained.discrete_branches)} "
            f"and now are {list(now.discrete_branches)}"
        )
    if trained.action_order and now.action_order and trained.action_order != now.action_order:
        changes.append(
            f"the actions were {_named_actions(trained)} and now are {_named_actions(now)}"
        )
    return changes


def _named_actions(spec: BehaviorSpec) -> str:
    return ", ".join(f"{name} ({kind} {size})" for name, kind, size in spec.action_order)
