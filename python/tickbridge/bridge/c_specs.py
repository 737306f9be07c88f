"""Specs as the structs of bridge/include/tickbridge.h, and back."""

import ctypes
from ctypes import c_char_p
from ctypes import c_uint32 as _u32
from typing import Any, get_args

from tickbridge.bridge.specs import BehaviorSpec, SensorDtype, SensorKind, SensorSpec
from tickbridge.errors import InputError

DTYPES = get_args(SensorDtype)


def c_struct(name: str, /, **fields: Any) -> Any:
    """Returns a ctypes structure with these fields, in order."""
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


def declare(library: ctypes.CDLL, prototypes: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    """Gives each function its result's type, and then those of its arguments."""
    for name, (result, *arguments) in prototypes.items():
        getattr(library, name).restype = result
        getattr(library, name).argtypes = arguments
    return library


CSensorSpec = c_struct(
    "CSensorSpec",
    name=c_char_p,
    kind=_u32,
    dtype=_u32,
    rank=_u32,
    shape=_u32 * 3,
    stack=_u32,
    label_count=_u32,
    labels=ctypes.POINTER(c_char_p),
)
ActionName = c_struct("ActionName", name=c_char_p, discrete=_u32, size=_u32)
CBehaviorSpec = c_struct(
    "CBehaviorSpec",
    name=c_char_p,
    sensors=ctypes.POINTER(CSensorSpec),
    branches=ctypes.POINTER(_u32),
    sensor_count=_u32,
    branch_count=_u32,
    continuous_count=_u32,
    action_name_count=_u32,
    action_names=ctypes.POINTER(ActionName),
    model=c_char_p,
)


def to_c_sensor(sensor: SensorSpec) -> Any:
    if not 1 <= len(sensor.shape) <= 3 or sensor.stack < 1 or sensor.shape[-1] % sensor.stack:
        raise InputError(
            f"Sensor '{sensor.name}': the shape {sensor.shape} needs 1 to 3 dimensions, the last "
            f"being that of one frame times the stack of {sensor.stack}."
        )
    if sensor.dtype not in DTYPES or sensor.kind not in get_args(SensorKind):
        raise InputError(
            f"Sensor '{sensor.name}': the dtype must be in {DTYPES}, and the kind in "
            f"{get_args(SensorKind)}."
        )
    kind, dtype = get_args(SensorKind).index(sensor.kind), DTYPES.index(sensor.dtype)
    frame = tuple(min(size, 2**32 - 1) for size in sensor.frame_shape)
    labels = (c_char_p * len(sensor.labels))(*map(str.encode, sensor.labels))
    return CSensorSpec(
        sensor.name.encode(), kind, dtype, len(frame), frame, sensor.stack, len(labels), labels
    )


def to_c_behavior(spec: BehaviorSpec) -> Any:
    names = [(name.encode(), kind == "discrete", size) for name, kind, size in spec.action_order]
    return CBehaviorSpec(
        spec.name.encode(),
        (CSensorSpec * len(spec.sensors))(*map(to_c_sensor, spec.sensors)),
        (_u32 * len(spec.discrete_branches))(*spec.discrete_branches),
        len(spec.sensors),
        len(spec.discrete_branches),
        spec.continuous_actions,
        len(names),
        (ActionName * len(names))(*names),
        spec.model.encode(),
    )


def from_c_behavior(spec: Any) -> BehaviorSpec:
    return BehaviorSpec(
        spec.name.decode(errors="replace"),
        tuple(map(_from_c_sensor, spec.sensors[: spec.sensor_count])),
        spec.continuous_count,
        tuple(spec.branches[: spec.branch_count]),
        tuple(
            (a.name.decode(errors="replace"), "discrete" if a.discrete else "continuous", a.size)
            for a in spec.action_names[: spec.action_name_count]
        ),
    )


def _from_c_sensor(sensor: Any) -> SensorSpec:
    *leading, last = sensor.shape[: sensor.rank]
    return SensorSpec(
        sensor.name.decode(errors="replace"),
        (*leading, last * sensor.stack),
        DTYPES[sensor.dtype],
        sensor.stack,
        get_args(SensorKind)[sensor.kind],
    )
