"""What stands around Godot's import of a project, in which editor plugins run."""

import logging
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from tickbridge.running.isolation.enclosure import why_unguarded
from tickbridge.running.isolation.file_limits import FileLimits
from tickbridge.running.isolation.private_folder import PrivateFolder

_BLENDER = "tcp://127.0.0.1:6011"  # where Godot asks the Blender that it has started

_log = logging.getLogger("tickbridge")


class ImportEnclosure:
    """Plugins look for updates and save settings. On Linux they can do neither.

    An importer may need to start a program, and to write beside its asset, so it may.
    """

    def __init__(self, project: Path) -> None:
        self._project = project.resolve()
        self._stack = ExitStack()
        self.folder = self._stack.enter_context(PrivateFolder())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        spawn: Callable[..., subprocess.Popen[bytes]],
    ) -> subprocess.Popen[bytes]:
        if sys.platform != "linux" or why_unguarded(Path(command[0])):
            return spawn()
        from tickbridge.running.isolation.linux.guard import make_guard

        settings = (self._project / "project.godot",)
        private = self.folder
        limits = FileLimits(private.path, private.diverted, (), settings, True, self._project)
        guard = make_guard(
            ("network", "files"),
            command,
            environment,
            _BLENDER.__eq__,
            limits,
            lambda kind, what: _log.debug("The import was kept from %s: %s", kind, what),
        )
        self._stack.callback(guard.close)
        return guard.start(spawn)
