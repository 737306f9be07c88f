"""What a command does about its own process: signals, and streams that close under it."""

import _thread
import io
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn, TextIO


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """Raises `KeyboardInterrupt` for SIGTERM and a closed terminal too, so that a run can save.

    It also does where the interrupt is lost on its way: a C extension that is being imported turns
    it into an `ImportError`, and Python drops it in a finaliser.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handlers = {signal.SIGTERM: signal.default_int_handler}
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup's
        handlers[signal.SIGHUP] = _hang_up
    with ExitStack() as stack:
        for number, handler in handlers.items():
            stack.callback(signal.signal, number, signal.signal(number, handler))
        stack.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = _interrupt_again
        noted, notes = map(stack.enter_context, socket.socketpair())
        noted.setblocking(False)
        notes.setblocking(False)
        previous = signal.set_wakeup_fd(notes.fileno(), warn_on_full_buffer=False)
        stack.callback(signal.set_wakeup_fd, previous)
        try:
            yield
        except (ImportError, RuntimeError, SystemError) as error:
            with suppress(BlockingIOError):
                if {signal.SIGINT, *handlers} & set(noted.recv(256)):
                    raise KeyboardInterrupt from error
            raise


def _hang_up(number: int, frame: object) -> NoReturn:
    # The terminal and its shell each send one, and the second must not interrupt the saving.
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)


def interrupt() -> None:
    """Stops the command as Ctrl-C does, from any thread."""
    if sys.platform == "win32":
        _thread.interrupt_main(signal.SIGTERM)
    else:  # A real signal also ends a wait.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def watch_stdin() -> None:
    """Interrupts the command when stdin has something to read, or its writer has gone."""
    # No child gets the real stdin. On Windows, a read of it would also block the loading of DLLs.
    watched, parent = os.dup(0), os.getppid()
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                os.read(watched, 1)
            else:  # A dead parent's other children may hold its end of the pipe open.
                while not select.select([watched], [], [], 1.0)[0] and os.getppid() == parent:
                    pass
        interrupt()

    threading.Thread(target=watch, name="watch stdin", daemon=True).start()


def prepare_streams() -> None:
    """A stream that was closed from the start, as by `>&-`, takes what is written and drops it."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may not fit a legacy code page.


def flush(stream: TextIO) -> None:
    """If that fails, it drops what is left, or Python would complain again when it exits."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
