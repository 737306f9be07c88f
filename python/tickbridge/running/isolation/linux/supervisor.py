"""Starts a process under the filter, and answers its calls on a thread."""

import errno
import os
import select
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any

from tickbridge.running.isolation.linux.seccomp import Answer, Call, Listener

Judge = Callable[[Call], Answer | None]  # `None` lets the call be made
Spawn = Callable[..., subprocess.Popen[bytes]]  # takes more of Popen's keywords


class Supervisor:
    """Has a judge for each system call that is held, by name."""

    def __init__(self, judges: Mapping[str, Judge]) -> None:
        self._judges = judges
        self._thread: threading.Thread | None = None

    def start(self, spawn: Spawn) -> subprocess.Popen[bytes]:
        """A filter belongs to a thread, so one is made to take it on and hand it to the child."""
        listening: Future[Listener] = Future()
        started: Future[subprocess.Popen[bytes]] = Future()

        def start_filtered() -> None:
            try:
                listener = Listener(self._judges)
            except OSError as error:
                listening.set_exception(error)
                return
            listening.set_result(listener)
            try:
                started.set_result(spawn(**_without_holding_the_gil()))
            except BaseException as error:
                started.set_exception(error)

        parent = threading.Thread(target=start_filtered, daemon=True)
        parent.start()
        listener = listening.result()
        self._closing = os.eventfd(0)
        arguments = (listener, parent.native_id)
        self._thread = threading.Thread(target=self._serve, args=arguments, daemon=True)
        self._thread.start()
        return started.result()

    def _serve(self, listener: Listener, parent: int) -> None:
        poller = select.poll()
        poller.register(listener.file, select.POLLIN)
        poller.register(self._closing, select.POLLIN)
        try:
            while poller.poll() == [(listener.file, select.POLLIN)]:
                with suppress(OSError):  # The caller has died, or a signal has interrupted it.
                    call = listener.receive()
                    listener.answer(call, None if call.thread == parent else self._judge(call))
        finally:
            listener.close()

    def _judge(self, call: Call) -> Answer | None:
        try:
            return self._judges[call.name](call)
        except OSError as error:
            return Answer(error=error.errno or errno.EACCES)
        except (ValueError, OverflowError, RuntimeError, struct.error):
            # Such as a circle of links. The kernel would refuse these arguments too.
            return Answer(error=errno.EINVAL)

    def close(self) -> None:
        if thread := self._thread:
            self._thread = None
            os.eventfd_write(self._closing, 1)
            # The collector may close a forgotten hub on any thread.
            if thread is not threading.current_thread():
                thread.join()
                os.close(self._closing)


def _without_holding_the_gil() -> dict[str, Any]:
    """Older Pythons hold it through vfork, and nobody could answer. A group makes them fork."""
    return {"group": os.getgid()} if sys.version_info < (3, 11, 5) else {}


@cache
def why_unavailable() -> str | None:
    """Tries all that the guard needs of the kernel, which Linux has from 5.9 on."""
    shell, heard = "/bin/sh", []

    def judge(call: Call) -> None:
        heard.append(call.text(call.arguments[0]))
        call.give(call.listener, closes_on_exec=True)

    supervisor = Supervisor({"execve": judge})
    try:
        supervisor.start(lambda **more: subprocess.Popen([shell, "-c", ":"], **more)).wait()
    except OSError as error:
        return f"this system gives no seccomp filter with notifications ({error.strerror})"
    finally:
        supervisor.close()
    return None if heard == [shell] else "this system's seccomp filters do not work"
