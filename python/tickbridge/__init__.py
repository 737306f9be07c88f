"""tickbridge: the bridge between game engines and learned agents."""

import importlib
from typing import TYPE_CHECKING, Any

from tickbridge.batch import Actions, Batch, Ended
from tickbridge.errors import (
    ArgumentError,
    BridgeError,
    CommandError,
    CommandFailedError,
    EngineLostError,
    HandleError,
    InputError,
    NoBatchError,
    UnknownCommandError,
)
from tickbridge.specs import BehaviorSpec, SensorSpec

if TYPE_CHECKING:
    from tickbridge.envs import (
        make_env,
        make_parallel_env,
        make_rllib_env,
        make_sb3_env,
        make_vector_env,
    )
    from tickbridge.hub import Hub, listen
    from tickbridge.launcher import launch
    from tickbridge.policy import load_policy
    from tickbridge.transport.tensors import Tensor
    from tickbridge.transport.values import Handle

# Imported on first use, so that a simulator or `--help` does not pay for ONNX Runtime.
_MODULES = {
    "Handle": "transport.values",
    "Hub": "hub",
    "Tensor": "transport.tensors",
    "launch": "launcher",
    "listen": "hub",
    "load_policy": "policy",
    "make_env": "envs",
    "make_parallel_env": "envs",
    "make_rllib_env": "envs",
    "make_sb3_env": "envs",
    "make_vector_env": "envs",
}

__all__ = [
    "Actions",
    "ArgumentError",
    "Batch",
    "BehaviorSpec",
    "BridgeError",
    "CommandError",
    "CommandFailedError",
    "Ended",
    "EngineLostError",
    "Handle",
    "HandleError",
    "Hub",
    "InputError",
    "NoBatchError",
    "SensorSpec",
    "Tensor",
    "UnknownCommandError",
    "launch",
    "listen",
    "load_policy",
    "make_env",
    "make_parallel_env",
    "make_rllib_env",
    "make_sb3_env",
    "make_vector_env",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'tickbridge' has no attribute '{name}'")
        globals()[name] = getattr(importlib.import_module(f"tickbridge.{_MODULES[name]}"), name)
        return globals()[name]
