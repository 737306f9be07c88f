"""Runs a command, and turns errors into messages and exit statuses."""

import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack, chdir, suppress

from tickbridge.errors import BridgeError, InputError

INTERRUPTED = 130  # What a shell reports for Ctrl-C.


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status. Without `argv`, the process is the command."""
    try:
        return _run(argv)
    except KeyboardInterrupt:
        with suppress(OSError, AttributeError):
            sys.stderr.write("Interrupted.\n")
        return INTERRUPTED
    finally:
        if argv is None:  # One more Ctrl-C, while Python exits, would print a traceback.
            signal.signal(signal.SIGINT, signal.SIG_DFL)


def _run(argv: Sequence[str] | None) -> int:
    # Everything is imported here, where Ctrl-C is already caught.
    from tickbridge.cli import process, stream

    process.prepare_streams()
    with ExitStack() as until_end:
        try:
            status = _run_command(argv, until_end)
        except KeyboardInterrupt:
            stream.end(INTERRUPTED)
            raise
        stream.end(status)
        return status


def _run_command(argv: Sequence[str] | None, until_end: ExitStack) -> int:
    from tickbridge.bridge.transport import affinity
    from tickbridge.cli import process, stream
    from tickbridge.cli.terminal import logging_to_stderr, say

    if argv is None:
        affinity.allow_moving()
    try:
        with process.stopping_like_ctrl_c(), logging_to_stderr():
            try:
                from tickbridge.cli.parser import make_parser

                args = make_parser().parse_args(argv)
                if args.json_lines:
                    words = sys.argv[1:] if argv is None else argv
                    until_end.enter_context(stream.opened(list(words)))
                if args.watch_stdin:
                    process.watch_stdin()
                if args.directory:
                    until_end.enter_context(chdir(args.directory))
                return int(args.run(args))
            finally:
                with suppress(OSError):
                    process.flush(sys.stderr)
                process.flush(sys.stdout)
    except BridgeError as error:
        say(f"error: {error}")
        return error.exit_status
    except BrokenPipeError:  # The reader has gone, as with `| head`.
        return BridgeError.exit_status
    except OSError as error:
        say(f"error: {error}")
        return InputError.exit_status
