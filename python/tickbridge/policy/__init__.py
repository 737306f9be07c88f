"""Policies: what turns a batch into actions. ONNX Runtime is imported only for a model."""

from tickbridge.policy.base import Policy
from tickbridge.policy.loading import load_policy

__all__ = ["Policy", "load_policy"]
