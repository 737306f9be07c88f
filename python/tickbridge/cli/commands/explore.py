"""`tickbridge explore`: playtests a game that has no agent, and shows where it breaks."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tickbridge.cli import arguments, stream
from tickbridge.cli.idle_cores import IdleCores
from tickbridge.cli.terminal import progress, say
from tickbridge.errors import InputError
from tickbridge.testing.explore.settings import ExploreSettings

if TYPE_CHECKING:
    from tickbridge.testing.explore.progress import Progress

_LOG_SECONDS = 10  # between lines of progress, where none can be redrawn


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "explore",
        help="play a game of any genre, and show where it breaks",
        description="Play a game through its own input, looking for script errors, crashes, dead "
        "ends, leaks, traps and unreachable targets, and say how much of it ran. A NAME is a "
        "node's name or path, a group or a class. The exit status is 1 if there is a finding, if a "
        "target was not reached, or if input changed nothing.",
    )
    parser.add_argument("game", metavar="GAME", help=arguments.GAME_HELP)
    arguments.add_flags(parser, ExploreSettings)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("explore-results"),
        metavar="DIR",
        help="for the report, the recordings and the routes, which the next run tries first "
        "(default: explore-results)",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument("--no-report", action="store_true", help="draw no picture and no page")
    arguments.add_run_flags(parser, "seed", "instances", "show", "covered_addons")
    arguments.add_cluster_flag(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.cli.main import INTERRUPTED
    from tickbridge.testing.explore.report import write_report
    from tickbridge.testing.explore.runner import explore
    from tickbridge.testing.explore.summary import summary_text

    game = arguments.run_spec(args)
    settings = ExploreSettings(**arguments.chosen(args, ExploreSettings))
    shown = _ProgressShown(IdleCores(game, args.cluster))
    result = explore(game, settings, args.out, shown.show, args.cluster)
    progress.clear()
    print(json.dumps(result.to_json()) if args.json else summary_text(result), flush=True)
    if result.unsaved:
        raise InputError(f"{result.unsaved} The results were not saved, so nothing there is new.")
    stream.emit("explored", folder=args.out, results=result.to_json())
    if not args.no_report:
        progress.show("Drawing the report")
        page, notes = write_report(result, args.out)
        for note in notes:
            say(note)
        stream.emit("report", file=page)
        say(f"The report is in {page}")
    if result.interrupted:
        return INTERRUPTED
    if result.unmatched and not (result.findings or result.unconfirmed):
        raise InputError(f"--reach {result.unmatched[0]} matched nothing. Check the name.")
    return 0 if result.passed else 1


class _ProgressShown:
    def __init__(self, idle_cores: IdleCores) -> None:
        self._idle_cores = idle_cores
        self._logged_at = 0.0

    def show(self, now: "Progress") -> None:
        self._idle_cores.check(now.seconds)
        findings = [finding._asdict() for finding in now.findings]
        stream.emit("exploring", **asdict(now) | {"findings": findings})
        if progress.is_shown:
            progress.show(str(now))
        elif now.seconds - self._logged_at >= _LOG_SECONDS:
            self._logged_at = now.seconds
            say(str(now))
