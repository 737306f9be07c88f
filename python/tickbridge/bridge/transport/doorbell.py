"""The hub's half of bridge/src/doorbell.h."""

import ctypes
from ctypes import c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from tickbridge.bridge.transport.native import load_core

MAX_ENGINES = 64

# The header, as indices of 64-bit words.
MAGIC, PROTOCOL, SIZE = 0, 1, 2
RING, ENGINE_MESSAGES, EPOCH = 8, 9, 10
ANSWER = 16
TOTALS, STAT_COUNT = slice(40, 47), 47
HEADER_BYTES = 384


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((name, load_core()))


def _quick_function(name: str, result: Any, *arguments: Any) -> Any:
    """For calls that never wait: keeping the interpreter's lock halves their cost."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, load_core()))


look = _quick_function("tb_hub_look", c_uint64, c_void_p)
spin = _function("tb_hub_spin", c_uint64, c_void_p)
may_sleep = _quick_function("tb_hub_sleep", c_int, c_void_p)
wake = _quick_function("tb_hub_wake", None, c_void_p)
answer = _quick_function("tb_hub_answer", c_int, c_void_p)
count_messages = _quick_function("tb_hub_count_messages", None, c_void_p, c_uint64)
first_non_finite = _quick_function("tb_first_non_finite", c_size_t, c_void_p, c_size_t)


class Bells(ctypes.Structure):
    """`tb_hub_bells`. Whoever sets a header keeps its segment mapped until it is unset."""

    _fields_ = (
        ("headers", c_void_p * MAX_ENGINES),
        ("messages_read", c_uint64 * MAX_ENGINES),
        ("known", c_uint64),
        ("unread", c_uint64),
        ("rung", c_uint64),
        ("moved_ns", c_uint64),
        ("count", c_uint32),
        ("may_move", c_uint32),
        ("spinner", c_uint32 * 2),
    )
