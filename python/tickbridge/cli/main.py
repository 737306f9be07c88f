"""Parses the command line, runs the command, and turns errors into messages and exit statuses."""

import argparse
import importlib
import io
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tickbridge.cli import commands
from tickbridge.cli.terminal import logging_to_stderr, say
from tickbridge.errors import BridgeError, InputError

INTERRUPTED = 130  # What a shell reports for Ctrl-C.


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may not fit a legacy code page.
    try:
        args = _parser().parse_args(argv)
        with logging_to_stderr(), _terminate_like_ctrl_c():
            status: int = args.run(args)
        sys.stdout.flush()
    except BridgeError as error:
        say(f"error: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BridgeError.exit_status
    except OSError as error:
        say(f"error: {error}")
        return InputError.exit_status
    return status


class _ShowVersion(argparse.Action):
    """Looks the version up only when asked, because that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *ignored: object, **also: object) -> None:
        from importlib.metadata import version

        print(f"tickbridge {version('tickbridge')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tickbridge",
        description="The bridge between game engines and learned agents.",
        epilog="Exit status: 0 fine, 1 a check failed or an engine was lost, 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{commands.__name__}.{module.name}").add_parser(subparsers)
    for command in subparsers.choices.values():
        command.allow_abbrev = False  # A flag added later would break a script's abbreviation.
    return parser


@contextmanager
def _terminate_like_ctrl_c() -> Iterator[None]:
    """Lets a run that a CI job or a service manager stops close its games and report."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
