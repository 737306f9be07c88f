"""A simulated world's commands, and the objects that they hand out."""

import ctypes
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import msgpack

from tickbridge.bridge.transport import values
from tickbridge.bridge.transport.values import Handle
from tickbridge.errors import ArgumentError, HandleError, InputError
from tickbridge.sim.core import CommandSpec, Reader, core

_FAILED, _WRONG_ARGUMENTS, _BAD_HANDLE = 0, 1, 2
_ANY_NUMBER = 2**32 - 1
# What a plain annotation admits. Other annotations are not checked.
_ADMITTED: dict[Any, Any] = {float: int | float, int: int, str: str, bool: bool, Handle: Handle}


def _check_types(function: Callable[..., Any], arguments: list[Any]) -> None:
    parameters = inspect.signature(function).parameters.values()
    for parameter, value in zip(parameters, arguments, strict=False):
        if not isinstance(value, _ADMITTED.get(parameter.annotation, object)):
            raise ArgumentError(
                f"'{parameter.name}' must be of type {parameter.annotation.__name__}, "
                f"not {type(value).__name__}"
            )


class Commands:
    def __init__(self, bridge: int) -> None:
        self._bridge = bridge
        self._objects: dict[int, Any] = {}  # by handle
        self._functions: dict[int, dict[str, Callable[..., Any]]] = {0: {}}  # by object's tag
        self._tags = {0: 0}  # by handle
        self._next_tag = itertools.count(1)

    def add(self, name: str, function: Callable[..., Any], on: Handle | None) -> None:
        parameters = list(inspect.signature(function).parameters.values())
        positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        least = sum(p.default is p.empty for p in positional)
        open_ended = any(p.kind == p.VAR_POSITIONAL for p in parameters)
        help_ = ", ".join(p.name for p in parameters).encode()
        most = _ANY_NUMBER if open_ended else len(positional)
        spec = CommandSpec(name.encode(), help_, 0, least, most)
        handle = on.value if on else 0
        if not core.tb_command_add(self._bridge, handle, ctypes.byref(spec)):
            raise InputError(f"The command '{name}' needs a short name, and a handle that is live.")
        self._functions[self._tags[handle]][name] = function

    def add_object(self, target: Any) -> Handle:
        tag = next(self._next_tag)
        handle: int = core.tb_object_add(self._bridge, tag)
        self._objects[handle], self._tags[handle], self._functions[tag] = target, tag, {}
        return Handle(handle)

    def get_object(self, handle: Handle) -> Any:
        if not isinstance(handle, Handle):
            raise ArgumentError(f"a handle is needed, not a {type(handle).__name__}")
        if handle.value not in self._objects:
            raise HandleError(f"handle {handle.value:#x} is stale: its object has been removed")
        return self._objects[handle.value]

    def remove_object(self, handle: Handle) -> None:
        self.get_object(handle)
        core.tb_object_remove(self._bridge, handle.value)
        del self._objects[handle.value], self._functions[self._tags.pop(handle.value)]

    def _arguments(self) -> list[Any]:
        reader = Reader()
        core.tb_command_arguments(self._bridge, ctypes.byref(reader))
        unpacker = msgpack.Unpacker(strict_map_key=False)
        unpacker.feed(ctypes.string_at(reader.at, reader.end - reader.at))
        return list(values.decode(list(unpacker)))

    def carry_out(self, task: Any) -> None:
        function = self._functions[task.object_tag][task.text.decode()]
        try:
            arguments = self._arguments()
            _check_types(function, arguments)
            result = msgpack.packb(values.encode(function(*arguments)))
        except ArgumentError as error:
            core.tb_command_fail(self._bridge, _WRONG_ARGUMENTS, str(error).encode())
        except HandleError as error:
            core.tb_command_fail(self._bridge, _BAD_HANDLE, str(error).encode())
        except Exception as error:  # the caller hears of it, and the game goes on
            core.tb_command_fail(self._bridge, _FAILED, f"{type(error).__name__}: {error}".encode())
        else:
            core.tb_pack_raw(core.tb_command_result(self._bridge), result, len(result))
