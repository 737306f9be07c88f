"""Judges the calls that make a socket, or give one an address to reach."""

import errno
import os
import re
import socket
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

from tickbridge.running.isolation.linux.processes import GameProcesses
from tickbridge.running.isolation.linux.seccomp import Answer, Call

_FAMILIES = (socket.AF_INET, socket.AF_INET6)
_LONGEST_ADDRESS = 128  # bytes
_DNS_PORT, _FIRST_X11_PORT = 53, 6000
_FORWARDED_DISPLAY = re.compile(r"(?:localhost|127\.0\.0\.1):(\d+)")  # as by ssh -X
_SHORTEST: dict[int, int] = {socket.AF_INET: 8, socket.AF_INET6: 24}  # bytes, with the host
_MESSAGE = struct.Struct("=QI")  # how struct msghdr begins: its address, and that one's size
# The display, sound and graphics drivers.
_DEVICES = re.compile(r"\.X11-unix/|wayland|pulse|pipewire|jack|nvidia", re.IGNORECASE)
# Libraries try these by themselves, and do without. They could open a link or look up a name.
_SYSTEM_SERVICES = re.compile(
    r"^@?(/var)?/run/|dbus|/bus$|at-spi|ibus|fcitx|speech-dispatcher|^/dev/log$"
)


class NetworkJudge:
    """A game may reach its hub, its display and sound, and the ports that it holds itself.

    Args:
        may_reach: Judges an endpoint as ZeroMQ words it, such as the hub's.
        private: The game's own sockets may lie below this folder.
    """

    CALLS = ("socket", "connect", "sendto", "sendmsg", "sendmmsg")

    def __init__(
        self,
        may_reach: Callable[[str], bool],
        private: Path,
        environment: Mapping[str, str],
        processes: GameProcesses,
        on_stop: Callable[[str], None],
    ) -> None:
        self._may_reach = may_reach
        self._private = private
        self._processes = processes
        self._on_stop = on_stop
        forwarded = _FORWARDED_DISPLAY.match(environment.get("DISPLAY", ""))
        self._display_port = _FIRST_X11_PORT + int(forwarded[1]) if forwarded else None
        # By protocol and port, a descriptor of the game's and the socket that it stood for.
        self._held: dict[tuple[str, int], tuple[str, str]] = {}
        self._connecting: set[str] = set()  # sockets whose refusal is yet to be told

    def __call__(self, call: Call) -> Answer | None:
        if not self._processes.is_game(call.thread):
            return None
        if call.name == "socket":
            return _make_local_socket(call) if call.integer(0) in _FAMILIES else None
        address = _address_of(call)
        family = int.from_bytes(address[:2], "little")
        if family == socket.AF_UNIX:
            return self._judge_path(address[2:])
        if family not in _SHORTEST or len(address) < _SHORTEST[family]:
            return None
        host, port = _host_of(family, address), int.from_bytes(address[2:4], "big")
        is_local = host.is_loopback or host.is_unspecified
        # The C library connects to port 0 to learn a route, which sends nothing.
        if port == 0 or (is_local and self._may_use(call, port)):
            return None
        refusal = Answer(error=errno.ECONNREFUSED if is_local else errno.ENETUNREACH)
        asking = _target(f"/proc/{call.thread}/fd", str(call.integer(0)))
        if asking in self._connecting:
            self._connecting.remove(asking)
            return refusal
        place = f"[{host}]:{port}" if host.version == 6 else f"{host}:{port}"
        # A session that ends says goodbye to a port that the game has just closed.
        if not (is_local and (_protocol_of(call), port) in self._held):
            self._on_stop("the look-up of a name" if port == _DNS_PORT else place)
        if call.name == "sendto":
            return Answer(call.arguments[2])  # The datagram is lost, as any may be.
        if call.name == "connect" and _protocol_of(call) == "tcp" and not _blocks(call):
            # As with a server that is down, the game learns of the failure when it next asks.
            self._connecting.add(asking)
            return Answer(error=errno.EINPROGRESS)
        return refusal

    def _judge_path(self, name: bytes) -> Answer | None:
        is_abstract = name.startswith(b"\0")
        path = os.fsdecode(b"@" * is_abstract + name.lstrip(b"\0").partition(b"\0")[0])
        is_own = self._may_reach(f"ipc://{path}") or Path(path).is_relative_to(self._private)
        if is_own or _DEVICES.search(path):
            return None
        if not _SYSTEM_SERVICES.search(path):
            self._on_stop(path)
        return Answer(error=errno.ECONNREFUSED)

    def _may_use(self, call: Call, port: int) -> bool:
        is_given = port == self._display_port or self._may_reach(f"tcp://127.0.0.1:{port}")
        return is_given or self._holds(call, port)

    def _holds(self, call: Call, port: int) -> bool:
        """Whether a socket of the caller's own has this port, in the protocol that it now uses."""
        files, protocol = f"/proc/{call.thread}/fd", _protocol_of(call)
        if (known := self._held.get((protocol, port))) and _target(files, known[0]) == known[1]:
            return True
        sockets = _sockets_at(call.thread, protocol, port)
        for file in Path(files).iterdir():
            if (target := _target(files, file.name)) in sockets:
                self._held[protocol, port] = (file.name, target)
                return True
        return False


def _make_local_socket(call: Call) -> Answer:
    """Ties the socket to the loopback device, so a port that it hosts serves no other machine."""
    family, kind, protocol = map(call.integer, range(3))
    with socket.socket(family, kind, protocol) as made:
        made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        made.setblocking(not kind & socket.SOCK_NONBLOCK)
        return call.give(made.fileno(), bool(kind & socket.SOCK_CLOEXEC))


def _protocol_of(call: Call) -> str:
    name = os.getxattr(f"/proc/{call.thread}/fd/{call.integer(0)}", "system.sockprotoname")
    return "tcp" if name.startswith(b"TCP") else "udp"


def _blocks(call: Call) -> bool:
    words = Path(f"/proc/{call.thread}/fdinfo/{call.integer(0)}").read_text().split()
    return not int(words[words.index("flags:") + 1], 8) & os.O_NONBLOCK


def _address_of(call: Call) -> bytes:
    """Empty if the call has none. Of several messages, the first stands for all."""
    if call.name in ("connect", "sendto"):
        index = 1 if call.name == "connect" else 4
        at, size = call.arguments[index], call.integer(index + 1)
    else:
        at, size = _MESSAGE.unpack(call.read(call.arguments[1], _MESSAGE.size))
    return call.read(at, min(size, _LONGEST_ADDRESS)) if at and size > 0 else b""


def _host_of(family: int, address: bytes) -> IPv4Address | IPv6Address:
    if family == socket.AF_INET:
        return IPv4Address(address[4:8])
    host = IPv6Address(address[8:24])
    return host.ipv4_mapped or host


def _sockets_at(thread: int, protocol: str, port: int) -> set[str]:
    """Those with this local port, named as the links in /proc/PID/fd name them."""
    rows: list[list[str]] = []
    for table in (protocol, f"{protocol}6"):
        with suppress(FileNotFoundError):
            rows += map(str.split, Path(f"/proc/{thread}/net/{table}").read_text().splitlines()[1:])
    return {f"socket:[{row[9]}]" for row in rows if row[1].endswith(f":{port:04X}")}


def _target(files: str, descriptor: str) -> str:
    try:
        return str(Path(files, descriptor).readlink())
    except FileNotFoundError:
        return ""
