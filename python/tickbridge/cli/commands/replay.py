"""`tickbridge replay`: plays a recording again, and says where the game first differs."""

import argparse
import re

from tickbridge.cli import arguments
from tickbridge.cli.terminal import say
from tickbridge.playtest.text import number, printable


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "replay",
        help="play a recording again, and report the first difference",
        description="Feed a recording's actions to a fresh game, and report the first exchange, "
        "agent, sensor and index that differs. The exit status is then 1.",
    )
    parser.add_argument("recording", metavar="RECORDING", help="a file that --record wrote")
    parser.add_argument(
        "--launch",
        required=True,
        metavar="GAME",
        help="a Godot project folder, an exported game or sim:NAME",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.0,
        metavar="X",
        help="how far an observation or a reward may be from the recorded one (default: 0)",
    )
    parser.add_argument("--show", action="store_true", help="play in a window, at normal speed")
    parser.add_argument(
        "--episode",
        type=_episode,
        metavar="AGENT@EXCHANGE",
        help="stop when that agent's episode ends, at that exchange or later; --show skips ahead "
        "to its start",
    )
    parser.add_argument(
        "--arg",
        action="append",
        default=[],
        metavar="TEXT",
        help="an argument for the game, as when it was recorded; may be repeated",
    )
    arguments.add_timeout_flag(parser, "without --show, otherwise never")
    parser.set_defaults(run=run)


def _episode(text: str) -> tuple[int, int]:
    if not re.fullmatch(r"\d{1,19}@\d{1,18}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not AGENT@EXCHANGE, such as 7@120")
    agent_id, exchange = text.split("@")
    return int(agent_id), int(exchange)


def run(args: argparse.Namespace) -> int:
    from tickbridge.recording import Recording
    from tickbridge.recording.episodes import find_episode
    from tickbridge.recording.replayer import Replayer

    recording = Recording(args.recording)
    timeout = args.timeout or (None if args.show else arguments.HEADLESS_TIMEOUT)
    replayer = Replayer(recording, args.launch, args.tolerance, args.show, args.arg, timeout)
    if not recording.complete:
        say(f"{recording.path} was cut off. It has {len(recording):,} whole steps.")
    episode = find_episode(recording, *args.episode) if args.episode else None
    if episode:
        text = (
            f"Agent {episode.agent_id} of {episode.behavior!r} plays from exchange {episode.start} "
            f"to {episode.end}: {episode.length:,} decisions, return "
            f"{number(episode.episode_return)}."
        )
        print(text, flush=True)
    if difference := replayer.run(episode):
        print(printable(f"The replay differs at {difference}"))
        return 1
    within = f", within {args.tolerance:g}" if args.tolerance else ""
    print(f"All {episode.end + 1 if episode else len(recording):,} exchanges match{within}.")
    return 0
