"""The kernel's side: a seccomp filter that notifies a listener, as in seccomp_unotify(2)."""

import ctypes
import errno
import fcntl
import os
import platform
import struct
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

# Each system call's number on x86-64 and on arm64, which lacks the older ones.
_NUMBERS = {
    "chmod": (90, None),
    "chown": (92, None),
    "connect": (42, 203),
    "creat": (85, None),
    "execve": (59, 221),
    "execveat": (322, 281),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "fchownat": (260, 54),
    "link": (86, None),
    "linkat": (265, 37),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "open": (2, None),
    "openat": (257, 56),
    "removexattr": (197, 14),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "rmdir": (84, None),
    "seccomp": (317, 277),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "setxattr": (188, 5),
    "socket": (41, 198),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "truncate": (76, 45),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "utimensat": (280, 88),
}
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column, AUDIT_ARCH

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# These ask only if an argument has one of some bits, so reading a file costs nothing, and neither
# does the link to the hub, whose sends have no address.
_ONLY_WITH_BITS = {"open": (1, _WRITES), "openat": (2, _WRITES), "sendto": (5, 0xFFFFFFFF)}

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16  # in struct seccomp_data
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_NO_NEW_PRIVILEGES, _SET_MODE_FILTER = 38, 1
_KEEP_SPECULATION, _NEW_LISTENER = 4, 8  # Without the first, older kernels slow the whole game.
_RECEIVE, _SEND, _ADD_FILE = 0xC0502100, 0xC0182101, 0x40182103
_CONTINUE = 1
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_PAGE = 4096
_MOST_TEXT = 32 * _PAGE  # the kernel's limit for one argument of a program


class Answer(NamedTuple):
    """What a call returns in place of being made."""

    value: int = 0
    error: int = 0


@dataclass(frozen=True)
class Call:
    """A system call that waits for its answer. Reading raises `OSError` if its thread has died."""

    name: str
    thread: int
    arguments: tuple[int, ...]
    ticket: int
    listener: int

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def read(self, address: int, size: int) -> bytes:
        """It is shorter where the caller's memory ends."""
        memory = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, size, address)
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        data = self.read(address, _PAGE)
        if b"\0" not in data:
            data = self.read(address, _MOST_TEXT)
        return os.fsdecode(data.partition(b"\0")[0])

    def give(self, file: int, closes_on_exec: bool) -> Answer:
        """Gives the caller a copy of an open file or socket, as the result of its call."""
        flags = os.O_CLOEXEC if closes_on_exec else 0
        request = bytearray(struct.pack("=QIIII", self.ticket, 0, file, 0, flags))
        return Answer(fcntl.ioctl(self.listener, _ADD_FILE, request))


def _instruction(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, if_true, if_false, value)


class Listener:
    """Making one puts the calling thread, and all that it starts, under a filter for good.

    Raises:
        OSError: This kernel or processor has no such filters, or they are forbidden here.
    """

    def __init__(self, names: Collection[str]) -> None:
        if platform.machine() not in _MACHINES or struct.calcsize("P") != 8:
            raise OSError(errno.ENOSYS, f"there is none for {platform.machine()}")
        column, architecture = _MACHINES[platform.machine()]
        self._names = {
            number: name for name in names if (number := _NUMBERS[name][column]) is not None
        }
        code = ctypes.create_string_buffer(program := self._program(architecture))
        header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
        libc, long = ctypes.CDLL(None, use_errno=True), ctypes.c_long
        libc.prctl(*map(long, (_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
        how = (
            _NUMBERS["seccomp"][column] or 0,
            _SET_MODE_FILTER,
            _KEEP_SPECULATION | _NEW_LISTENER,
        )
        self.file: int = libc.syscall(*map(long, how), header)
        if self.file < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def _program(self, architecture: int) -> bytes:
        allow, notify = _instruction(_RETURN, _ALLOW), _instruction(_RETURN, _NOTIFY)
        program = [
            _instruction(_LOAD, _ARCHITECTURE_AT),
            _instruction(_JUMP_IF_EQUAL, architecture, if_true=1),
            allow,
            _instruction(_LOAD, _NUMBER_AT),
        ]
        for number, name in self._names.items():
            verdict = [notify]
            if name in _ONLY_WITH_BITS:
                index, bits = _ONLY_WITH_BITS[name]
                load = _instruction(_LOAD, _ARGUMENTS_AT + 8 * index)
                verdict = [load, _instruction(_JUMP_IF_ANY_BIT, bits, if_false=1), notify, allow]
            program += [_instruction(_JUMP_IF_EQUAL, number, if_false=len(verdict)), *verdict]
        return b"".join([*program, allow])

    def receive(self) -> Call:
        data = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(self.file, _RECEIVE, data)
        ticket, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(data)
        return Call(self._names[number], thread, tuple(arguments), ticket, self.file)

    def answer(self, call: Call, answer: Answer | None) -> None:
        """`None` lets the call be made."""
        result = (0, 0, _CONTINUE) if answer is None else (answer.value, -answer.error, 0)
        fcntl.ioctl(self.file, _SEND, bytearray(struct.pack("=QqiI", call.ticket, *result)))

    def close(self) -> None:
        """From now on, each call that would have asked fails."""
        os.close(self.file)
