"""The hub's ZeroMQ socket."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

import zmq

from tickbridge.bridge.transport.messages import MAX_MESSAGE
from tickbridge.errors import InputError

_LONGEST_IPC_PATH = 103  # bytes, on macOS
_MOST_AT_ONCE = 256  # messages, so that a flood from one peer cannot hold up the others
_LINGER_MS = 100  # for the goodbyes to leave
_READABLE = int(zmq.POLLIN)  # arithmetic on the enum itself is slow


@functools.cache
def _context(process_id: int) -> zmq.Context[zmq.Socket[bytes]]:
    """One for each process, and never ended: that can hang if a peer leaves just then."""
    return zmq.Context()


class Router:
    """A ROUTER that is bound to `socket_path` where that can be, and else to a loopback port."""

    def __init__(self, socket_path: Path) -> None:
        self._socket = _context(os.getpid()).socket(zmq.ROUTER)
        self._socket.router_mandatory = True
        self._socket.maxmsgsize = MAX_MESSAGE
        self._socket.sndhwm = 0
        self._socket.linger = _LINGER_MS  # before `bind`, which copies it for the connections
        self._monitor = self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self._poller = zmq.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self._poller.register(self._monitor, zmq.POLLIN)
        path = str(socket_path)
        fits = path.isascii() and len(path) <= _LONGEST_IPC_PATH
        use_ipc = os.name == "posix" and zmq.has("ipc") and fits
        try:
            self._socket.bind(f"ipc://{path}" if use_ipc else "tcp://127.0.0.1:*")
        except zmq.ZMQError as error:
            self.close()
            raise InputError(f"Cannot open the hub's socket: {error}.") from error
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def send(self, peer: bytes, data: bytes) -> bool:
        """Never waits. Returns false if the peer's connection is over."""
        try:
            self._socket.send(peer, zmq.SNDMORE)
        except zmq.ZMQError:
            return False
        self._socket.send(data)
        return True

    def receive(self) -> Iterator[tuple[bytes, bytes]]:
        """What has arrived, as (peer, message). The frames of a longer message are joined."""
        for _ in range(_MOST_AT_ONCE):
            if not self._socket.get(zmq.EVENTS) & _READABLE:  # type: ignore[operator]
                return
            peer, *frames = self._socket.recv_multipart()
            yield peer, b"".join(frames)

    def has_lost_a_peer(self) -> bool:
        """Whether a connection has ended since the last call. ZeroMQ does not say whose."""
        lost = False
        while self._monitor.get(zmq.EVENTS) & _READABLE:  # type: ignore[operator]
            self._monitor.recv_multipart()
            lost = True
        return lost

    def sleep(self, seconds: float) -> bool:
        """Until a message comes or a connection ends. Returns whether one has ended."""
        events = self._poller.poll(int(seconds * 1000 + 0.999))
        return bool(events) and events[-1][0] is self._monitor

    def close(self) -> None:
        self._socket.disable_monitor()
        self._monitor.close(linger=0)
        self._socket.close()
