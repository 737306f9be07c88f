"""The checkpoint's format: arrays and Python's plain values, in PyTorch's zip file."""

from pathlib import Path
from typing import Any

import numpy as np

from tickbridge.errors import InputError
from tickbridge.train import torch_file

VERSION = 2
_FORMAT = "tickbridge checkpoint"
_NAMES_IN_VERSION_1 = {
    "0.senses.": "actor.",
    "0.actor.": "actor.",
    "0.critic.": "critic.",
    "1.": "actor_optimiser.",
    "2.": "critic_optimiser.",
}


def encode(contents: dict[str, Any]) -> bytes:
    return torch_file.dumps({"format": _FORMAT, "version": VERSION, **contents})


def read(path: Path) -> dict[str, Any] | None:
    """Returns the contents in the current version, or nothing if the file is damaged or missing.

    It runs no code from the file.
    """
    try:
        contents: dict[str, Any] = torch_file.load(path)
        if contents["format"] != _FORMAT:
            return None
        if (version := contents["version"]) == 1:
            return _from_version_1(contents)
    except Exception:  # What a damaged file raises has no narrower base.
        return None
    if version != VERSION:
        raise InputError(
            f"{path} has version {version}, and this tickbridge reads up to version {VERSION}. "
            "Upgrade tickbridge."
        )
    return contents


def _from_version_1(contents: dict[str, Any]) -> dict[str, Any]:
    for behavior in contents["behaviors"]:
        tensors = {
            new + name.removeprefix(old).replace("trunk.", "encoder."): tensor
            for name, tensor in behavior["tensors"].items()
            for old, new in _NAMES_IN_VERSION_1.items()
            if name.startswith(old)
        }
        for name in [name for name in tensors if name.endswith(".variance")]:
            for added in ("peak", "reach"):
                tensors[name.replace("variance", added)] = np.zeros_like(tensors[name])
        scores = {"first": (behavior["curve"][0][1], 0.0)} if behavior["curve"] else {}
        behavior |= {
            "tensors": tensors,
            "custom_encoder": False,
            "curiosity": None,
            "imitation_weight": None,
            "selection": {"scores": scores, "best": None, "earlier": [], "verdict": None},
            "terminated_lengths": [],
        }
    chosen = {"gamma": 0.99} | contents["chosen"]
    return contents | {"chosen": chosen, "policies": {}, "lesson": 0, "self_play": None}
