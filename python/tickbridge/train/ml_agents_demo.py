"""Reads ML-Agents' .demo files: protobuf messages, each after its length."""

import io
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError
from google.protobuf.proto import parse_length_prefixed
from numpy.typing import NDArray
from PIL import Image

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.errors import InputError

_BRAIN_OFFSET = 33
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# The fields that are read, by message: the number and the type, with "*" for a repeated one.
_SCHEMA = {
    "Metadata": {"version": (1, "int32"), "steps": (3, "int32")},
    "Brain": {"name": (7, "string")},
    "Record": {"info": (1, "Info"), "action": (2, "Action")},
    "Info": {"done": (8, "bool"), "forbidden": (11, "*bool"), "observations": (13, "*Observation")},
    "Observation": {
        "shape": (1, "*int32"),
        "png": (3, "bytes"),
        "floats": (4, "Floats"),
        "channel_map": (5, "*int32"),
        "name": (8, "string"),
    },
    "Floats": {"values": (1, "*float")},
    "Action": {"either": (1, "*float"), "continuous": (6, "*float"), "discrete": (7, "*int32")},
}


@cache
def message_types() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="demo.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.startswith("*") else field.LABEL_OPTIONAL
            if (kind := kind.lstrip("*")) in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    return dict(message_factory.GetMessages([file]))


class MlAgentsDemo:
    """One agent's steps. The file does not say enough to make a `BehaviorSpec`."""

    def __init__(self, path: Path) -> None:
        try:
            stream = io.BytesIO(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error

        def read(kind: str) -> Any:
            if (message := parse_length_prefixed(message_types()[kind], stream)) is None:
                raise DecodeError
            return message

        try:
            metadata = read("Metadata")
            stream.seek(_BRAIN_OFFSET)
            self.behaviors = [read("Brain").name.partition("?")[0]]  # as in "3DBall?team=0"
            self._records = [read("Record") for _ in range(metadata.steps)]
            if metadata.version > 1 or len(self._records) < 2:
                raise DecodeError
        except (DecodeError, ValueError, OverflowError) as error:
            raise InputError(
                f"{path} is empty, cut off, or not an ML-Agents .demo file of version 0 or 1."
            ) from error

    def table(self, spec: BehaviorSpec) -> dict[str, NDArray[Any]]:
        """The steps, in the behavior's sensors and actions."""
        records = self._records
        # A record holds the action that follows the observation before it. In the oldest files it
        # holds its own, and the last record has none.
        lag = 1 if records[-1].action.ListFields() else 0
        steps = [t for t in range(len(records) - 1) if not records[t].info.done]
        if not steps:
            raise InputError("it has no steps.")
        infos = [records[t].info for t in steps]
        choices = sum(spec.discrete_branches)
        try:
            table = _observations(infos, spec) | _actions([records[t + lag] for t in steps], spec)
            forbidden = [list(info.forbidden) or [False] * choices for info in infos]
            table["action_mask"] = ~np.array(forbidden, bool).reshape(len(steps), choices)
        except (ValueError, IndexError, OSError) as error:
            raise InputError(f"its steps are damaged, or differ in shape ({error}).") from error
        return table | {"first": np.array([not t or records[t - 1].info.done for t in steps])}


def _actions(records: list[Any], spec: BehaviorSpec) -> dict[str, NDArray[Any]]:
    continuous, discrete, either = (
        np.array([getattr(record.action, name) for record in records], np.float32)
        for name in ("continuous", "discrete", "either")
    )
    if not (continuous.size or discrete.size):
        continuous, discrete = (
            (continuous, either) if spec.discrete_branches else (either, discrete)
        )
    sizes = continuous.shape[1], discrete.shape[1]
    if (
        sizes != (spec.continuous_actions, len(spec.discrete_branches))
        or not ((discrete >= 0) & (discrete < spec.discrete_branches) & (discrete % 1 == 0)).all()
    ):
        raise InputError(
            f"its {sizes[0]} continuous and {sizes[1]} discrete actions do not fit {spec}."
        )
    return {"continuous": continuous, "discrete": discrete.astype(np.int32)}


def _observations(infos: list[Any], spec: BehaviorSpec) -> dict[str, NDArray[Any]]:
    """A sensor takes the observation of its name, or else the next one of its size."""
    left = {index: each for index, each in enumerate(infos[0].observations) if prod(each.shape)}
    shapes = [list(each.shape) for each in left.values()]
    names = {each.name for each in left.values()}
    table = {}
    for sensor in sorted(spec.sensors, key=lambda sensor: sensor.name not in names):
        fitting = [index for index, each in left.items() if prod(each.shape) == sensor.size]
        if not fitting:
            raise InputError(f"none of its observations, {shapes}, fits the sensor {sensor}.")
        index = min(fitting, key=lambda index: left[index].name != sensor.name)
        del left[index]
        frames = [_frame(info.observations[index], sensor) for info in infos]
        table[f"obs/{sensor.name}"] = np.stack(frames)
    return table


def _frame(observation: Any, sensor: SensorSpec) -> NDArray[Any]:
    if observation.png:
        values = _pixels(observation, sensor.shape[-1])
    else:
        values = np.array(observation.floats.values, np.float32).reshape(tuple(observation.shape))
        if values.ndim == 3 and values.shape != sensor.shape:
            values = values.transpose(1, 2, 0)
    if values.ndim == len(sensor.shape) == 3 and values.shape != sensor.shape:
        raise InputError(f"its picture of {list(values.shape)} does not fit the sensor {sensor}.")
    values = values.reshape(sensor.shape)
    return (np.rint(255 * values) if sensor.dtype == "uint8" else values).astype(sensor.dtype)


def _pixels(observation: Any, channels: int) -> NDArray[Any]:
    """Three channels lie in each PNG. The map drops some, and averages others."""
    files = [_PNG_SIGNATURE + rest for rest in observation.png.split(_PNG_SIGNATURE)[1:]]
    planes = np.concatenate([Image.open(io.BytesIO(f)).convert("RGB") for f in files], 2) / 255
    grey = [0, 0, 0] if channels == 1 else range(channels)
    targets = np.array(list(observation.channel_map) or grey)
    return np.stack([planes[..., np.flatnonzero(targets == c)].mean(2) for c in range(channels)], 2)
