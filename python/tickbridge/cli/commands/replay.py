"""`tickbridge replay`: plays a recording again, and says where the game first differs."""

import argparse
import re
import sys

from tickbridge.cli import arguments
from tickbridge.cli.terminal import say
from tickbridge.common.text import counted, number, printable


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "replay",
        help="play a recording again, and report the first difference",
        description="Feed a recording's actions to a fresh game, and report the first exchange, "
        "agent, sensor and index that differs. The exit status is then 1.",
    )
    parser.add_argument("recording", metavar="RECORDING", help="a file that --record wrote")
    parser.add_argument(
        "--launch", dest="game", required=True, metavar="GAME", help=arguments.GAME_HELP
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.0,
        metavar="X",
        help="how far an observation or a reward may be from the recorded one (default: 0)",
    )
    parser.add_argument(
        "--episode",
        type=_episode,
        metavar="AGENT@EXCHANGE",
        help="stop when that agent's episode ends, at that exchange or later; --show skips ahead "
        "to its start",
    )
    parser.add_argument(
        "--play-on",
        action="store_true",
        help="after a difference, go on giving the recorded actions to the end",
    )
    arguments.add_run_flags(parser, "show")
    parser.set_defaults(run=run)


def _episode(text: str) -> tuple[int, int]:
    if not re.fullmatch(r"\d{1,19}@\d{1,18}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not AGENT@EXCHANGE, such as 7@120")
    agent_id, exchange = text.split("@")
    return int(agent_id), int(exchange)


def run(args: argparse.Namespace) -> int:
    from tickbridge.recording import Recording
    from tickbridge.recording.comparison import Difference, likely_cause
    from tickbridge.recording.episodes import find_episode
    from tickbridge.recording.replayer import Replayer
    from tickbridge.running.isolation.stops import stops_text

    recording = Recording(args.recording)
    spec = arguments.run_spec(args)
    told: list[Difference] = []

    def tell(difference: Difference) -> bool:
        told.append(difference)
        print(printable(f"The replay differs at {difference}"))
        print(likely_cause(difference, shown=spec.show), flush=True)
        return bool(args.play_on)

    replayer = Replayer(
        recording,
        spec,
        args.tolerance,
        on_difference=lambda found: tell(found) or _offer(spec.show),
    )
    episode = find_episode(recording, *args.episode) if args.episode else None
    if episode:
        text = (
            f"Agent {episode.agent_id} of {episode.behavior!r} plays from exchange {episode.start} "
            f"to {episode.end}: {episode.length:,} decisions, return "
            f"{number(episode.episode_return)}."
        )
        print(text, flush=True)
        difference = replayer.run(engine=episode.engine, skip_to=episode.start, until=episode.end)
    else:
        difference = replayer.run()
    errors = replayer.watch.script_errors
    if difference and not told:  # The game has ended, so there was nothing to play on.
        print(printable(f"The replay differs at {difference}"))
    elif errors and not difference:
        print(f"The game did as it was recorded, but with {counted(len(errors), 'script error')}:")
        print(printable("\n".join(map(str, errors))))
    elif replayer.crashes and not difference:
        print("The game did as it was recorded, and then crashed or hung.")
    elif not (difference or replayer.exchange):
        print(f"The calls were repeated, and the game played to tick {replayer.ticks:,}.")
    elif not difference:
        within = f", within {args.tolerance:g}" if args.tolerance else ""
        is_cut = not recording.complete and replayer.exchange == len(recording)
        up_to = ", up to where the recording was cut off" if is_cut else ""
        print(f"All {replayer.exchange:,} exchanges match{within}{up_to}.")
    if stopped := stops_text(replayer.watch.stopped):
        print(printable(stopped))
    return 1 if difference or errors or replayer.crashes else 0


def _offer(shown: bool) -> bool:
    """Whether to play on. Only a person who is watching is asked."""
    if not (shown and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        say("To play on past the difference, add --play-on.")
        return False
    say("Play on with the recorded actions? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
