"""A display for games that must draw."""

import os
import shutil
import sys
import threading
from time import monotonic

from tickbridge.errors import InputError
from tickbridge.running.launcher.process import GameProcess

_START_SECONDS = 20
_SCREEN = "1920x1080x24"
_INSTALL = "On Debian or Ubuntu: apt-get install xvfb libgl1 libgl1-mesa-dri mesa-vulkan-drivers"


def has_display() -> bool:
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform != "linux" or bool(named)


def require_display() -> None:
    if not has_display():
        raise InputError("There is no display to show the game on. Set DISPLAY, or drop --show.")


class VirtualDisplay:
    """An Xvfb of its own, on a number that Xvfb finds free.

    Attributes:
        environment: What a game needs to draw there, in software where there is no GPU.
    """

    def __init__(self) -> None:
        xvfb = shutil.which("Xvfb")
        if xvfb is None:
            raise InputError(
                "This game has sensors that draw, and there is no display. Install Xvfb and "
                f"software OpenGL and Vulkan. {_INSTALL}"
            )
        self.environment = {"LIBGL_ALWAYS_SOFTWARE": "1"}
        self._ready = threading.Event()
        command = [xvfb, "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
        self._server = GameProcess([*command, "-screen", "0", _SCREEN], os.environ, self._hear)
        deadline = monotonic() + _START_SECONDS
        while not self._ready.wait(0.05):
            if self._server.wait(0) is not None or monotonic() > deadline:
                self.stop()
                raise InputError(f"Xvfb did not start. {_INSTALL}\n{self._server.output()}")

    def _hear(self, line: str) -> None:
        if line.isdigit():
            self.environment["DISPLAY"] = f":{line}"
            self._ready.set()

    def stop(self) -> None:
        self._server.terminate()
        self._server.wait(1)
        self._server.stop()
