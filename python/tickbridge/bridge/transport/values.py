"""The arguments and results of commands: msgpack's values, tensors and handles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgpack
import numpy as np

from tickbridge.bridge.transport.messages import MAX_MESSAGE, MAX_NESTING
from tickbridge.bridge.transport.tensors import Tensor, pack_tensor, spelt_out_bytes, unpack_tensor
from tickbridge.errors import InputError

_TENSOR, _HANDLE = 1, 2


@dataclass(frozen=True)
class Handle:
    """An object in a game, as a command returned it.

    Attributes:
        value: The number that its engine knows it by.
        engine: That engine's index.
        connection: Tells that engine from a later one with the same index.
    """

    value: int
    engine: int = 0
    connection: int | None = field(default=None, repr=False, compare=False)


def _map_leaves(value: Any, convert: Callable[[Any], Any], depth: int) -> Any:
    if isinstance(value, msgpack.ExtType) or not isinstance(value, list | tuple | Mapping):
        return convert(value)
    if depth >= MAX_NESTING:
        raise InputError(f"Lists and maps are nested over {MAX_NESTING} deep. Flatten them.")
    if isinstance(value, Mapping):
        return {convert(key): _map_leaves(item, convert, depth + 1) for key, item in value.items()}
    return [_map_leaves(item, convert, depth + 1) for item in value]


class _Allowance:
    """The limit holds for all of a message's tensors together."""

    def __init__(self) -> None:
        self._left = MAX_MESSAGE

    def admit(self, tensor: Tensor) -> Tensor:
        self._left -= spelt_out_bytes(tensor)
        if self._left < 0:
            raise InputError(f"The tensors, spelt out, take over {MAX_MESSAGE:,} bytes together.")
        return tensor


def encode(value: Any, seen_handles: list[Handle] | None = None) -> Any:
    """Makes a value ready for msgpack, as a field of a message. Notes each handle in it."""
    allowance = _Allowance()

    def convert(leaf: Any) -> Any:
        if isinstance(leaf, Handle):
            if seen_handles is not None:
                seen_handles.append(leaf)
            return msgpack.ExtType(_HANDLE, (leaf.value % 2**64).to_bytes(8, "big"))
        if isinstance(leaf, np.ndarray | Tensor):
            tensor = leaf if isinstance(leaf, Tensor) else Tensor(leaf)
            return msgpack.ExtType(_TENSOR, pack_tensor(allowance.admit(tensor)))
        if isinstance(leaf, np.generic):
            leaf = leaf.item()
        if isinstance(leaf, int) and not -(2**63) <= leaf < 2**64:
            raise InputError("A whole number does not fit in 64 bits. Send it as a float.")
        if leaf is None or isinstance(leaf, int | float | str | bytes):
            return leaf
        raise InputError(
            f"A {type(leaf).__name__} cannot be sent. Use None, bools, numbers, text, bytes, "
            "lists, dicts, numpy arrays and handles."
        )

    return _map_leaves(value, convert, 1)


def decode(value: Any, engine: int = 0, connection: int | None = None) -> Any:
    """The reverse of `encode`. Tensors become numpy arrays."""
    allowance = _Allowance()

    def convert(leaf: Any) -> Any:
        if not isinstance(leaf, msgpack.ExtType):
            return leaf
        if leaf.code == _HANDLE:
            return Handle(int.from_bytes(leaf.data, "big"), engine, connection)
        return allowance.admit(unpack_tensor(leaf.data)).to_array()

    return _map_leaves(value, convert, 0)
