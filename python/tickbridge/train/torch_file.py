"""Reads the file of `torch.save` without PyTorch. Checkpoints 1 and 2 are such files.

It is a zip file with a pickle, and a member for the bytes behind each tensor.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DTYPES = {
    "BoolStorage": "bool",
    "ByteStorage": "uint8",
    "CharStorage": "int8",
    "ShortStorage": "int16",
    "IntStorage": "int32",
    "LongStorage": "int64",
    "HalfStorage": "float16",
    "FloatStorage": "float32",
    "DoubleStorage": "float64",
}


def load(path: Path) -> Any:
    """Checks every member's checksum, and runs no code from the file."""
    with zipfile.ZipFile(path) as archive:
        (name,) = (each for each in archive.namelist() if each.endswith("/data.pkl"))
        return _Unpickler(archive, name).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        super().__init__(io.BytesIO(archive.read(name)))
        self._archive, self._folder = archive, name.removesuffix(".pkl")

    def find_class(self, module: str, name: str) -> Any:
        allowed: dict[str, dict[str, Any]] = {
            "collections": {"OrderedDict": OrderedDict},
            "torch": _DTYPES,
            "torch._utils": {"_rebuild_tensor_v2": _rebuild},
        }
        return allowed[module][name]

    def persistent_load(self, pid: Any) -> NDArray[Any]:
        _, dtype, key, *_ = pid
        return np.frombuffer(self._archive.read(f"{self._folder}/{key}"), dtype)


def _rebuild(
    storage: NDArray[Any], offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any
) -> NDArray[Any]:
    """numpy refuses a view that reaches outside its storage."""
    size = storage.itemsize
    steps = [size * stride for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, size * offset, steps).copy()
