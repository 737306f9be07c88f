"""The baselines' transport: JSON, each message after its length, over loopback TCP."""

import json
import os
import socket
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class JsonLink(NamedTuple):
    receive: Callable[[], Any]
    send: Callable[[object], None]
    pid: int


@contextmanager
def json_link(
    godot: Sequence[str | Path], arguments: Callable[[int], Sequence[str]], timeout: float
) -> Iterator[JsonLink]:
    """Starts a Godot game, whose last `arguments` are made from the port that it must dial."""

    def receive() -> Any:
        return json.loads(reader.read(int.from_bytes(reader.read(4), "little")))

    def send(message: object) -> None:
        data = json.dumps(message).encode()
        connection.sendall(len(data).to_bytes(4, "little") + data)

    with ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(timeout)
        command = [*map(str, godot), "--headless", "--fixed-fps", "60"]
        command += arguments(server.getsockname()[1])
        # The launcher spares its games the search for gamepads too.
        environment = os.environ | {"SDL_AUTO_UPDATE_JOYSTICKS": "0"}
        engine = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        stack.enter_context(engine)
        try:
            connection = stack.enter_context(server.accept()[0])
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reader = stack.enter_context(connection.makefile("rb"))
            yield JsonLink(receive, send, engine.pid)
        finally:
            engine.kill()  # before the connection closes under it
