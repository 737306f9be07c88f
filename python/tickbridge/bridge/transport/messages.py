"""Control messages, and the checks on what an engine says in them."""

from itertools import chain, repeat
from math import prod
from typing import Any, TypeVar, get_args

import msgpack
import numpy as np

from tickbridge.bridge.specs import (
    MAX_SETTINGS_BYTES,
    ActionKind,
    BehaviorSpec,
    SensorDtype,
    SensorKind,
    SensorSpec,
    read_settings,
)

PROTOCOL_VERSION = 2
WAKE = b"\xc0"

# As in tickbridge.h.
MAX_MESSAGE = 64 << 20
MAX_NESTING = 32
MAX_BEHAVIORS = 256
MAX_SENSORS = 64
MAX_OBSERVATION = 1 << 26
MAX_ACTIONS = 65536
MAX_PARAMETERS_READ = 256
MAX_STATS = 256

Message = dict[str, Any]
T = TypeVar("T")


class ProtocolViolation(Exception):  # noqa: N818
    """An engine sent or wrote what the protocol forbids. The hub drops that engine."""


def pack(kind: str, **fields: Any) -> bytes:
    packed: bytes = msgpack.packb({"type": kind, **fields})
    return packed


def unpack(data: bytes) -> Message:
    try:
        message = msgpack.unpackb(data, strict_map_key=False, unicode_errors="replace")
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise ProtocolViolation(f"a message is not msgpack ({error!r})") from error
    field(message, "type", str)
    return dict(message)


def field(message: Any, key: str, kind: type[T]) -> T:
    value = message.get(key) if isinstance(message, dict) else None
    if not isinstance(value, kind):
        raise ProtocolViolation(f"the field '{key}' is missing or is not of type {kind.__name__}")
    return value


def bounded(value: Any, what: str, least: int, most: int) -> int:
    if not isinstance(value, int) or not least <= value <= most:
        raise ProtocolViolation(f"{what} is {value!r:.40}, and must be from {least} to {most}")
    return value


def _one_of(value: Any, what: str, choices: Any) -> Any:
    if value not in get_args(choices):
        raise ProtocolViolation(f"{what} is {value!r:.40}, and must be in {get_args(choices)}")
    return value


def records(message: Message, dtype: np.dtype[Any]) -> list[Any]:
    """The structs in a message's `data`, as tuples."""
    data = field(message, "data", bytes)
    if len(data) % dtype.itemsize:
        raise ProtocolViolation(f"a '{message['type']}' message ends within a record")
    found: list[Any] = np.frombuffer(data, dtype).tolist()
    return found


def _read_sensor(sensor: Any, labels: Any) -> SensorSpec:
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise ProtocolViolation("a sensor's labels are not a list of texts")
    frame = field(sensor, "frame", list)
    bounded(len(frame), "a sensor's rank", 1, 3)
    *outer, last, stack = (
        bounded(size, "a sensor's dimension", 1, MAX_OBSERVATION)
        for size in (*frame, sensor.get("stack"))
    )
    shape = (*outer, last * stack)
    bounded(prod(shape), "a sensor's size", 1, MAX_OBSERVATION)
    dtype = _one_of(sensor.get("dtype"), "a sensor's dtype", SensorDtype)
    kind = _one_of(sensor.get("kind"), "a sensor's kind", SensorKind)
    return SensorSpec(field(sensor, "name", str), shape, dtype, stack, kind, tuple(labels))


def _read_action_name(entry: Any) -> tuple[str, ActionKind, int]:
    match entry:
        case [str(name), kind, size]:
            kind = _one_of(kind, "an action's kind", ActionKind)
            return name, kind, bounded(size, "an action's size", 0, MAX_ACTIONS)
    raise ProtocolViolation("an action's name is not [name, kind, size]")


def read_table_spec(table: Any) -> BehaviorSpec:
    """Reads an entry of a `layout` message."""
    spec = field(table, "spec", dict)
    model = field(table, "model", str) if "model" in table else ""
    labels = field(table, "labels", list) if "labels" in table else []
    listed = field(spec, "sensors", list)
    bounded(len(listed), "the number of sensors", 0, MAX_SENSORS)
    sensors = tuple(map(_read_sensor, listed, chain(labels, repeat([]))))
    if len({sensor.name for sensor in sensors}) < len(sensors):
        raise ProtocolViolation("two sensors have the same name")
    branches = tuple(
        bounded(size, "a branch's size", 1, MAX_ACTIONS) for size in field(spec, "branches", list)
    )
    bounded(sum(branches), "the number of discrete choices", 0, MAX_ACTIONS)
    continuous = bounded(spec.get("continuous"), "the number of actions", 0, MAX_ACTIONS)
    order = tuple(map(_read_action_name, field(spec, "action_names", list)))
    settings = field(table, "settings", bytes) if "settings" in table else b""
    bounded(len(settings), "the size of the settings", 0, MAX_SETTINGS_BYTES)
    name = field(spec, "name", str)
    return BehaviorSpec(name, sensors, continuous, branches, order, model, read_settings(settings))
