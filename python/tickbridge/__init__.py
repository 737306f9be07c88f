"""tickbridge: the bridge between game engines and learned agents.

The public API is this module's `__all__`, those of `tickbridge.testing`, `tickbridge.sim` and
`tickbridge.recording`, and whatever else the docs show. The rest may change in any release.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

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

# ONNX Runtime's official builds send telemetry and store a device id, unless they find this when
# they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from tickbridge import train
    from tickbridge.adapters import (
        export_sb3,
        make_env,
        make_parallel_env,
        make_rllib_env,
        make_sb3_env,
        make_vector_env,
    )
    from tickbridge.bridge.batch import Actions, Batch, Ended
    from tickbridge.bridge.hub import EngineInfo, Hub, Stat
    from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
    from tickbridge.bridge.transport.tensors import Tensor
    from tickbridge.bridge.transport.values import Handle
    from tickbridge.policy import Policy, load_policy
    from tickbridge.running.launcher import launch, listen

# Imported on first use, so that `--help` pays for neither numpy nor ONNX Runtime, and the command
# is ready for Ctrl-C before either loads.
_NAMES = {
    "adapters": (
        "export_sb3",
        "make_env",
        "make_parallel_env",
        "make_rllib_env",
        "make_sb3_env",
        "make_vector_env",
    ),
    "bridge.batch": ("Actions", "Batch", "Ended"),
    "bridge.hub": ("EngineInfo", "Hub", "Stat"),
    "bridge.specs": ("BehaviorSpec", "SensorSpec"),
    "bridge.transport.tensors": ("Tensor",),
    "bridge.transport.values": ("Handle",),
    "policy": ("Policy", "load_policy"),
    "running.launcher": ("launch", "listen"),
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
    "EngineInfo",
    "EngineLostError",
    "Handle",
    "HandleError",
    "Hub",
    "InputError",
    "NoBatchError",
    "Policy",
    "SensorSpec",
    "Stat",
    "Tensor",
    "UnknownCommandError",
    "export_sb3",
    "launch",
    "listen",
    "load_policy",
    "make_env",
    "make_parallel_env",
    "make_rllib_env",
    "make_sb3_env",
    "make_vector_env",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "train":  # It is a package that can be called.
            return importlib.import_module("tickbridge.train")
        for module, names in _NAMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"tickbridge.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'tickbridge' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
