"""A behavior in dm_env_rpc's terms.

One element broadcasts to whatever shape a message claims. So a tensor is unpacked only after its
shape has been held against the one that is expected.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1 import tensor_spec_utils, tensor_utils
from numpy.typing import NDArray

from tickbridge.adapters.actions import Checked
from tickbridge.adapters.episodes import AgentStep
from tickbridge.bridge.hub.settings import checked_parameters, checked_seed
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import InputError

_PARAMETER = "parameters."
_WHOLE = ("int8s", "int32s", "int64s", "uint8s", "uint32s", "uint64s")
_RESERVED = ("reward", "discount", "action_mask")
_CONTINUOUS, _DISCRETE = 1, 2  # the actions' uids


def _shape_text(tensor: Any) -> str:
    return f"{tensor.shape[:8]}{'...' if len(tensor.shape) > 8 else ''}"


def _scalar(name: str, tensor: Any, payloads: tuple[str, ...], wanted: str) -> Any:
    payload = tensor.WhichOneof("payload")
    if payload not in payloads or tensor.shape or len(getattr(tensor, payload).array) != 1:
        raise InputError(
            f"The setting {name!r} must be one {wanted}, "
            f"but is {payload or 'empty'} of shape {_shape_text(tensor)}."
        )
    return np.asarray(tensor_utils.unpack_tensor(tensor)).item()


@dataclass
class ResetSettings:
    """What CreateWorld, Reset and ResetWorld take."""

    seed: int | None = None
    parameters: dict[str, float] = field(default_factory=dict)


def read_reset_settings(settings: Mapping[str, Any]) -> ResetSettings:
    seed, parameters = None, {}
    for name, tensor in settings.items():
        if name == "seed":
            seed = _scalar(name, tensor, _WHOLE, "whole number")
        elif name.startswith(_PARAMETER) and name != _PARAMETER:
            number = _scalar(name, tensor, (*_WHOLE, "floats", "doubles"), "number")
            parameters[name.removeprefix(_PARAMETER)] = number
        else:
            raise InputError(f"There is no setting {name!r}, only 'seed' and '{_PARAMETER}NAME'.")
    return ResetSettings(checked_seed(seed), checked_parameters(parameters))


def read_behavior(settings: Mapping[str, Any]) -> str | None:
    """What JoinWorld takes."""
    if unknown := [name for name in settings if name != "behavior"]:
        raise InputError(f"There is no setting {unknown[0]!r} for joining, only 'behavior'.")
    return _scalar("behavior", settings["behavior"], ("strings",), "string") if settings else None


def _spec(name: str, shape: tuple[int, ...], dtype: Any, *bounds: Any) -> Any:
    spec = pb.TensorSpec(name=name, shape=shape, dtype=tensor_utils.np_type_to_data_type(dtype))
    if bounds:
        tensor_spec_utils.set_bounds(spec, *bounds)
    return spec


def _read_vector(spec: Any, tensor: Any, payload: str, least: int, most: Any) -> NDArray[Any]:
    (size,) = spec.shape
    if (found := tensor.WhichOneof("payload")) != payload:
        raise InputError(f"The action '{spec.name}' must be {payload}, but is {found or 'empty'}.")
    count = len(getattr(tensor, payload).array)
    shape = [count if length < 0 else length for length in tensor.shape[:2]]
    if len(shape) != 1 or prod(shape) != size or count not in (1, size):
        raise InputError(
            f"The action '{spec.name}' must have shape [{size}], "
            f"but has shape {_shape_text(tensor)} and {count} elements."
        )
    values = np.broadcast_to(tensor_utils.unpack_proto(tensor), size)
    if not (inside := (values >= least) & (values <= most)).all():
        index = int(inside.argmin())
        raise InputError(
            f"The action '{spec.name}' is {values[index]} at index {index}, "
            f"but must be from {least} to {np.broadcast_to(most, size)[index]}."
        )
    return values


class TensorSpecs:
    """One behavior's specs, with the packing that goes with them."""

    def __init__(self, behavior: BehaviorSpec) -> None:
        self._branches = np.array(behavior.discrete_branches, np.int32)
        self._size = behavior.continuous_actions
        actions = {}
        if self._size:
            actions[_CONTINUOUS] = _spec("continuous", (self._size,), np.float32, -1.0, 1.0)
        if len(self._branches):
            shape = self._branches.shape
            actions[_DISCRETE] = _spec("discrete", shape, np.int32, 0, self._branches - 1)
        observations = [_spec("reward", (), np.float32)]
        taken = {*_RESERVED, *(sensor.name for sensor in behavior.sensors)}
        for sensor in behavior.sensors:
            name = sensor.name
            while sensor.name in _RESERVED and name in taken:
                name += "_sensor"
            observations.append(_spec(name, sensor.shape, sensor.dtype))
        if len(self._branches):
            observations.append(_spec("action_mask", (int(self._branches.sum()),), np.bool_))
        self.specs = pb.ActionObservationSpecs(
            actions=actions, observations=dict(enumerate(observations, 1))
        )

    def check_observations(self, uids: Iterable[int]) -> set[int]:
        wanted, known = set(uids), sorted(self.specs.observations)
        if unknown := wanted.difference(known):
            raise InputError(f"No observation has the uid {min(unknown)}. There are {known}.")
        return wanted

    def pack(self, step: AgentStep, uids: set[int]) -> dict[int, Any]:
        values = [np.float32(step.reward), *step.obs.values(), step.mask]
        return {uid: tensor_utils.pack_tensor(values[uid - 1]) for uid in uids}

    def read_actions(self, tensors: Mapping[int, Any], mask: NDArray[np.bool_]) -> Checked:
        """An action that is left out is zeros, or each branch's first allowed choice."""
        specs = self.specs.actions
        if unknown := set(tensors).difference(specs):
            raise InputError(f"No action has the uid {min(unknown)}. There are {sorted(specs)}.")
        if _CONTINUOUS in tensors:
            continuous = _read_vector(specs[_CONTINUOUS], tensors[_CONTINUOUS], "floats", -1, 1)
        else:
            continuous = np.zeros(self._size, np.float32)
        if _DISCRETE in tensors:
            most = self._branches - 1
            discrete = _read_vector(specs[_DISCRETE], tensors[_DISCRETE], "int32s", 0, most)
        else:
            allowed = np.split(mask, np.cumsum(self._branches))[:-1]
            discrete = np.array([branch.argmax() for branch in allowed], np.int32)
        return Checked(continuous, discrete)
