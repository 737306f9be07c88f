"""ONNX Runtime sessions that share a machine politely with a game."""

from typing import Any

import onnx
import onnxruntime

from tickbridge.errors import InputError
from tickbridge.policy.options import PolicyOptions

Session = Any  # onnxruntime.InferenceSession; the package carries no types.

CPU = "CPUExecutionProvider"
_MAX_THREADS = 256
_LOG_ONLY_FATAL = 4  # Whatever matters also arrives as an exception.


def check_runtime_options(options: PolicyOptions) -> None:
    """Refuses threads and providers that ONNX Runtime cannot give."""
    if not 1 <= options.threads <= _MAX_THREADS:
        raise InputError(f"threads must be from 1 to {_MAX_THREADS}, not {options.threads}.")
    for name in options.providers:
        _full_provider_name(name)


def open_session(proto: onnx.ModelProto, options: PolicyOptions) -> Session:
    """Returns a session. ONNX Runtime's own exceptions pass through: they share no base class."""
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = _LOG_ONLY_FATAL
    settings.intra_op_num_threads = options.threads
    settings.inter_op_num_threads = 1
    # A spinning worker would take the core that the engine needs for its next tick.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    settings.add_session_config_entry("session.inter_op.allow_spinning", "0")
    providers = [_full_provider_name(name) for name in options.providers] or [CPU]
    session = onnxruntime.InferenceSession(
        proto.SerializeToString(), settings, providers=providers, enable_fallback=0
    )
    # ONNX Runtime quietly leaves out a provider whose libraries do not load.
    if missing := [name for name in providers if name not in session.get_providers()]:
        raise InputError(
            f"{missing[0]} is installed but did not start; check its drivers and libraries. "
            f"These did start: {', '.join(session.get_providers())}."
        )
    return session


def _full_provider_name(name: str) -> str:
    available: list[str] = onnxruntime.get_available_providers()
    for provider in available:
        if provider.lower() in (name.lower(), f"{name.lower()}executionprovider"):
            return provider
    raise InputError(
        f"ONNX Runtime has no provider '{name}' here. Available: {', '.join(available)}. "
        "Others come with other builds of it, such as onnxruntime-gpu."
    )
