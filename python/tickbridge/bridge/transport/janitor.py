"""Removes a hub's files when it ends, even by kill -9."""

import subprocess
import sys
from pathlib import Path

# `read` returns when the hub's end of the pipe closes, which the system does at any death.
_SCRIPT = 'read line; for prefix in "$@"; do rm -f -- "$prefix"*; done'


class Janitor:
    """Watches over every path that starts with one of the prefixes.

    Windows needs none: there a hub has no socket file, and its segments have no files.
    """

    def __init__(self, *prefixes: Path) -> None:
        self._shell: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "tickbridge-janitor", *prefixes],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": "/usr/bin:/bin"},
                start_new_session=True,
            )

    def close(self) -> None:
        if self._shell:
            self._shell.communicate(b"\n")
