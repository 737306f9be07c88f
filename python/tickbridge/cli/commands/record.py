"""`tickbridge record`: a person plays, and the recording is kept as a test."""

import argparse
from pathlib import Path

from tickbridge.cli import arguments
from tickbridge.cli.terminal import say


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "record",
        help="play in a window, and keep that as a test",
        description="Play a game yourself, until you close its window or press Ctrl-C. The "
        "recording can then be a playtest's policy. The game needs no agent.",
    )
    parser.add_argument("game", metavar="GAME", help=arguments.GAME_HELP)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a .tbrec file")
    arguments.add_run_flags(parser, "seed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.testing.human_play import record_person

    recording = record_person(arguments.run_spec(args), args.out, say)
    print(f"{args.out} has {len(recording):,} steps. It can be a scenario's policy.")
    return 0
