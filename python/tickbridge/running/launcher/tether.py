"""Ties a child, and all that it starts, to the life of this process, kill -9 included."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

_STREAMS: dict[str, Any] = {
    "stdin": subprocess.DEVNULL,
    "stdout": subprocess.PIPE,
    "stderr": subprocess.STDOUT,
}

if sys.platform == "win32":
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateJobObjectW.restype = ctypes.c_void_p
    _EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE = 9, 0x2000

    class Tether:
        """A job object, whose processes Windows ends when its last handle closes."""

        def __init__(self) -> None:
            self._job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION has 144 bytes, with LimitFlags at 16.
            limits = (ctypes.c_uint32 * 36)(0, 0, 0, 0, _KILL_ON_JOB_CLOSE)
            _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMIT_INFORMATION, limits, 144)

        def start(
            self, command: Sequence[str], environment: Mapping[str, str], **more: Any
        ) -> subprocess.Popen[bytes]:
            flags = subprocess.CREATE_NEW_PROCESS_GROUP  # Ctrl-C is the hub's to handle
            child = subprocess.Popen(
                command, env=environment, creationflags=flags, **_STREAMS, **more
            )
            handle = ctypes.c_void_p(int(child._handle))  # type: ignore[attr-defined]
            _kernel.AssignProcessToJobObject(self._job, handle)
            return child

        def cut(self) -> None:
            if self._job:
                _kernel.CloseHandle(self._job)
                self._job = ctypes.c_void_p()

else:
    # `read` returns when this process is gone. An engine notices that too, and gets a moment to
    # quit by itself; Xvfb needs the TERM to remove its socket. The shell leads the group -$$.
    _SCRIPT = 'trap "" TERM HUP; read line; sleep 0.7; kill -TERM -$$; sleep 0.3; kill -KILL -$$'

    class Tether:
        """A shell that leads the child's process group, and kills it when a pipe closes.

        The group also keeps a terminal's Ctrl-C from the child: that is the hub's to handle.
        """

        def __init__(self) -> None:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT, "tickbridge-tether"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": "/usr/bin:/bin"},
                process_group=0,
            )

        def start(
            self, command: Sequence[str], environment: Mapping[str, str], **more: Any
        ) -> subprocess.Popen[bytes]:
            group = self._shell.pid
            return subprocess.Popen(
                command, env=environment, process_group=group, **_STREAMS, **more
            )

        def cut(self) -> None:
            # Until the shell is reaped, its id cannot be another group's.
            if self._shell.returncode is None:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._shell.pid, signal.SIGKILL)
                self._shell.communicate()
