"""The file that `torch.save` writes, read and written with numpy's arrays in place of tensors.

It is a zip file with a pickle, and a member for the bytes behind each tensor.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_STORAGES = {
    "bool": "BoolStorage",
    "uint8": "ByteStorage",
    "int8": "CharStorage",
    "int16": "ShortStorage",
    "int32": "IntStorage",
    "int64": "LongStorage",
    "float16": "HalfStorage",
    "float32": "FloatStorage",
    "float64": "DoubleStorage",
}


class _Global(NamedTuple):
    """A name for the pickle, which need not be importable here."""

    module: str
    name: str


_REBUILD = _Global("torch._utils", "_rebuild_tensor_v2")


def dumps(contents: Any) -> bytes:
    data, pickled = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        _Pickler(pickled, archive).dump(contents)
        archive.writestr("archive/data.pkl", pickled.getvalue())
        archive.writestr("archive/byteorder", "little")
        archive.writestr("archive/version", "3\n")
    return data.getvalue()


def load(path: Path) -> Any:
    """Checks every member's checksum, and runs no code from the file."""
    with zipfile.ZipFile(path) as archive:
        (name,) = (each for each in archive.namelist() if each.endswith("/data.pkl"))
        return _Unpickler(archive, name).load()


class _Pickler(pickle._Pickler):  # The one in C imports every global that it names.
    def __init__(self, file: io.BytesIO, archive: zipfile.ZipFile) -> None:
        super().__init__(file, protocol=2)
        self._emit, self._archive = file.write, archive

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if isinstance(obj, _Global):
            self._emit(pickle.GLOBAL + f"{obj.module}\n{obj.name}\n".encode())
        elif isinstance(obj, np.ndarray):
            self._save_tensor(np.array(obj, order="C"))
        else:
            super().save(obj.item() if isinstance(obj, np.generic) else obj)  # type: ignore[misc]

    def _save_tensor(self, array: NDArray[Any]) -> None:
        key = str(len(self._archive.filelist))
        self._archive.writestr(f"archive/data/{key}", array.tobytes())
        self.save(_REBUILD)
        self._emit(pickle.MARK)
        self.save(
            ("storage", _Global("torch", _STORAGES[array.dtype.name]), key, "cpu", array.size)
        )
        self._emit(pickle.BINPERSID)
        strides = tuple(step // array.itemsize for step in array.strides)
        hooks: OrderedDict[int, Any] = OrderedDict()
        for argument in (0, array.shape, strides, False, hooks):
            self.save(argument)
        self._emit(pickle.TUPLE + pickle.REDUCE)


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        super().__init__(io.BytesIO(archive.read(name)))
        self._archive, self._folder = archive, name.removesuffix(".pkl")

    def find_class(self, module: str, name: str) -> Any:
        allowed = {_REBUILD: _rebuild, _Global("collections", "OrderedDict"): OrderedDict}
        dtypes = {_Global("torch", storage): dtype for dtype, storage in _STORAGES.items()}
        return {**allowed, **dtypes}[_Global(module, name)]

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
