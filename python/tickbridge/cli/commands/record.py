"""`tickbridge record`: a person plays, and the recording is kept as a test."""

import argparse
from pathlib import Path

from tickbridge.cli import arguments
from tickbridge.cli.terminal import say
from tickbridge.common.text import counted
from tickbridge.errors import InputError


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "record",
        help="play in a window, and keep that as a test",
        description="Play a game yourself, until you close its window or press Ctrl-C. The "
        "recording keeps all input. It can be replayed, explored onward from, or be a playtest's "
        "policy. The game needs no agent.",
    )
    parser.add_argument("game", metavar="GAME", help=arguments.GAME_HELP)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a .tbrec file")
    parser.add_argument(
        "--test", type=Path, metavar="FILE.py", help="also write the play as a test for pytest"
    )
    arguments.add_run_flags(parser, "seed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.recording import Recording
    from tickbridge.running.launcher.display import has_display
    from tickbridge.testing.driver.driver import NoDriverError
    from tickbridge.testing.human_play.drafting import check_play
    from tickbridge.testing.human_play.session import record_agents, record_input
    from tickbridge.testing.scripted.writing import check_test_file

    spec = arguments.run_spec(args)
    if args.test:
        check_test_file(args.test)
        if args.test.resolve() == args.out.resolve():
            raise InputError("--out and --test name the same file. Give each its own.")
    if not has_display():
        raise InputError("There is no display to play the game on. Set DISPLAY.")
    try:
        play = record_input(spec, args.out, say)
    except NoDriverError:
        if args.test:
            raise
        record_agents(spec, args.out, say)
        print(f"{args.out} has {counted(len(Recording(args.out)), 'step')}.")
        return 0
    inputs = counted(len(play.steps), "input")
    print(f"{args.out} has {counted(play.ticks, 'tick')}, with {inputs}.", flush=True)
    say("Checking it in a fresh game.")
    check_play(spec, play, args.test)
    has_crashed = play.loss and not play.loss.quit
    if args.test:
        is_broken = play.has_errors or has_crashed
        fails = " It fails until the game's errors are fixed." if is_broken else ""
        print(f"Wrote {args.test}. Run it with pytest.{fails}")
    if play.loss and has_crashed:
        raise play.loss
    return 0
