"""Tensors in messages, by dm_env_rpc's rules. bridge/src/tensor.c is the engine's side."""

from collections.abc import Sequence
from math import prod
from typing import Any

import msgpack
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tickbridge.bridge.transport.messages import MAX_MESSAGE
from tickbridge.errors import InputError

_MAX_RANK = 8
_NUMBERS = (
    "bool",
    *(f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")),
    "float32",
    "float64",
)


def _resolve_shape(shape: Sequence[int], stored: int) -> tuple[int, ...]:
    if len(shape) > _MAX_RANK or not all(isinstance(size, int) for size in shape):
        raise InputError(f"A tensor's shape is up to {_MAX_RANK} whole numbers, not {shape!r:.80}.")
    if sum(size < 0 for size in shape) > 1:
        raise InputError(f"The shape {list(shape)} has two negative dimensions; give all but one.")
    known = prod(size for size in shape if size >= 0)
    if known == 0 and any(size < 0 for size in shape):
        raise InputError(f"The negative dimension of {list(shape)} cannot be inferred beside a 0.")
    resolved = tuple(size if size >= 0 else 1 if stored == 1 else stored // known for size in shape)
    if stored not in (1, prod(resolved)):
        raise InputError(
            f"{stored} elements do not fit the shape {list(shape)}. Give one, or all."
            if shape
            else f"A scalar tensor has exactly one element, not {stored}. Give it a shape."
        )
    return resolved


def _spelt_out_bytes(elements: NDArray[Any], shape: tuple[int, ...]) -> int:
    # Zeros are left out, so that the shape of an empty tensor is bounded too.
    size = prod(size for size in shape if size) * (elements.itemsize if all(shape) else 1)
    if size > MAX_MESSAGE:
        raise InputError(
            f"A tensor of shape {list(shape)}, spelt out, takes {size:,} bytes, and the limit is "
            f"{MAX_MESSAGE:,}. Send it in parts."
        )
    return size


def _cast(array: NDArray[Any], dtype: np.dtype[Any], from_python: bool) -> NDArray[Any]:
    # Python's integers have no signedness of their own, so only their values count.
    whole_numbers = from_python and array.dtype.kind == "i" and dtype.kind == "u"
    allowed = np.can_cast(array.dtype, dtype, "same_kind") or whole_numbers
    if array.size and (not allowed or (dtype.kind == "U") != (array.dtype.kind == "U")):
        raise InputError(
            f"A tensor of {array.dtype} cannot be cast to {dtype.name}: only casts within a kind, "
            "or up to a wider one, are made. Convert it yourself if that is what you want."
        )
    with np.errstate(over="ignore"):
        cast = array.astype(dtype)
    if dtype.kind == "f":
        kept = np.array_equal(np.isfinite(cast), np.isfinite(array))
    else:
        kept = np.array_equal(cast, array)
    if array.size and not kept:
        raise InputError(f"A tensor holds a number that does not fit {dtype}. Use a wider type.")
    return cast


class Tensor:
    """An argument with its type and shape spelt out. A plain numpy array is a tensor as it is.

    Args:
        values: An array, nested lists, or one element, which stands for the whole shape.
        dtype: Bool, an integer, float32, float64 or str. Only `same_kind` casts are made.
        shape: Row-major. One dimension may be negative, and is then inferred.
        compress: Send one element if all are the same.

    Raises:
        InputError: The values are jagged, or do not fit the type or the shape.
    """

    def __init__(
        self,
        values: ArrayLike,
        dtype: DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        compress: bool = False,
    ) -> None:
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise InputError("A tensor cannot be jagged: make its rows equally long.") from error
        if dtype is not None:
            array = _cast(array, np.dtype(dtype), not isinstance(values, np.ndarray | np.generic))
        if array.dtype.kind != "U" and array.dtype.name not in _NUMBERS:
            raise InputError(f"A tensor holds str or one of {_NUMBERS}, not {array.dtype}.")
        self._shape = _resolve_shape(array.shape if shape is None else shape, array.size)
        self._bytes = _spelt_out_bytes(array, self._shape)
        self._elements = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1)
        # By bytes, so that NaN equals NaN and 0.0 differs from -0.0.
        if compress and self._elements.tobytes() == self._elements[:1].tobytes() * array.size:
            self._elements = self._elements[:1]

    def to_array(self) -> NDArray[Any]:
        """The tensor spelt out, in memory of its own."""
        if self._elements.size == 1:
            return np.full(self._shape, self._elements[0], self._elements.dtype)
        return self._elements.reshape(self._shape).copy()


def spelt_out_bytes(tensor: Tensor) -> int:
    return tensor._bytes


def pack_tensor(tensor: Tensor) -> bytes:
    elements = tensor._elements
    is_text = elements.dtype.kind == "U"
    element = "string" if is_text else elements.dtype.name
    data = elements.tolist() if is_text else elements.tobytes()
    packed: bytes = msgpack.packb([element, tensor._shape, data])
    return packed


def unpack_tensor(data: bytes) -> Tensor:
    """Checks a tensor, and allocates nothing for what it broadcasts."""
    try:
        match msgpack.unpackb(data, unicode_errors="replace"):
            case ["string", list(shape), list(texts)] if all(isinstance(t, str) for t in texts):
                # numpy pads every text to the longest, so that is bounded first.
                longest = np.array(max(texts, key=len, default=""))
                _spelt_out_bytes(longest, (len(texts),))
                return Tensor(np.array(texts, np.str_), shape=shape)
            case [str(element), list(shape), bytes(numbers)] if element in _NUMBERS:
                return Tensor(np.frombuffer(numbers, element), shape=shape)
    except (ValueError, msgpack.UnpackException) as error:
        raise InputError(f"A tensor is malformed: {error}.") from error
    raise InputError("A tensor is not [element type, shape, data].")
