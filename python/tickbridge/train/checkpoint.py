"""The checkpoint's format: numpy's `.npz`, with a JSON document for all that is not an array.

The member `document` is that text's bytes. It has null in the place of each array, and its list
`arrays` has the keys that lead to the places of the members `arr_0`, `arr_1` and so on.
Versions 1 and 2 were PyTorch's `.pt` files.
"""

import io
import json
import operator
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.errors import InputError
from tickbridge.train import torch_file

VERSION = 3
_FORMAT = "tickbridge checkpoint"
_NAMES_IN_VERSION_1 = {
    "0.senses.": "actor.",
    "0.actor.": "actor.",
    "0.critic.": "critic.",
    "1.": "actor_optimiser.",
    "2.": "critic_optimiser.",
}


_Place = tuple[str | int, ...]


def encode(contents: dict[str, Any]) -> bytes:
    """Tuples come back as lists."""
    arrays: dict[_Place, NDArray[Any]] = {}
    document = _take_arrays(contents, (), arrays)
    text = json.dumps({"format": _FORMAT, "version": VERSION, "arrays": [*arrays], **document})
    file = io.BytesIO()
    np.savez(file, *arrays.values(), document=np.frombuffer(text.encode(), np.uint8))
    return file.getvalue()


def read(path: Path) -> dict[str, Any] | None:
    """Returns the contents in the current version, or nothing if the file is damaged or missing.

    It runs no code from the file.
    """
    try:
        contents: dict[str, Any] = torch_file.load(path) if path.suffix == ".pt" else _load(path)
        if contents["format"] != _FORMAT:
            return None
        if (version := contents["version"]) == 1:
            return _from_version_1(contents)
    except Exception:  # What a damaged file raises has no narrower base.
        return None
    if version not in (2, VERSION):  # Version 2 has the same contents.
        raise InputError(
            f"{path} has version {version}, and this tickbridge reads up to version {VERSION}. "
            "Upgrade tickbridge."
        )
    return contents


def _take_arrays(value: Any, place: _Place, arrays: dict[_Place, NDArray[Any]]) -> Any:
    """Returns the value as plain values, and moves its arrays to `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[place] = value
        return None
    if isinstance(value, dict):
        return {key: _take_arrays(each, (*place, key), arrays) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_take_arrays(each, (*place, index), arrays) for index, each in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _load(path: Path) -> Any:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        if member := archive.zip.testzip():
            raise ValueError(f"{member} fails its checksum")
        document = json.loads(archive["document"].tobytes())
        for index, (*above, key) in enumerate(document.pop("arrays", [])):
            reduce(operator.getitem, above, document)[key] = archive[f"arr_{index}"]
    return document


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
        behavior |= {
            "tensors": tensors,
            "custom_encoder": False,
            "curiosity": None,
            "imitation_weight": None,
            "selection": {"scores": {}, "best": None, "earlier": [], "verdict": None},
            "terminated_lengths": [],
        }
    chosen = {"gamma": 0.99} | contents["chosen"]
    return contents | {"chosen": chosen, "policies": {}, "lesson": 0, "self_play": None}
