"""`tickbridge playtest`: runs scenario files, for CI."""

import argparse
import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.cli import arguments
from tickbridge.cli.terminal import progress, say
from tickbridge.errors import InputError

if TYPE_CHECKING:
    from tickbridge.running.serving import Server
    from tickbridge.testing.playtest.scenario import Scenario


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "playtest",
        help="play scenario files headless, and check what they expect",
        description="Play each scenario headless, and check what it expects. The exit status is 0 "
        "if all pass, 1 if a check fails, and 2 if a scenario cannot be run.",
    )
    parser.add_argument(
        "scenarios", nargs="+", metavar="FILE", help="a scenario's .toml, or a pattern of them"
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="write an HTML page, and beside it the recordings that its commands replay",
    )
    parser.add_argument(
        "--coverage",
        dest="coverage_file",
        type=Path,
        metavar="FILE",
        help="write the coverage of the games' GDScript, as LCOV",
    )
    arguments.add_cluster_flag(parser)
    game = parser.add_argument_group("game (these add to each scenario's keys)")
    arguments.add_run_flags(game, "covered_addons")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.cli.summary import progress_text
    from tickbridge.testing.coverage.collector import Collector
    from tickbridge.testing.playtest.cluster import play_on_cluster
    from tickbridge.testing.playtest.results import Results
    from tickbridge.testing.playtest.runner import run_scenario, scenes_of
    from tickbridge.testing.playtest.summary import outcome_text, totals_text

    _check_outputs([path for path in (args.junit, args.report, args.coverage_file) if path])
    collector = Collector(args.coverage_file) if args.coverage_file else None
    flags = arguments.run_flags(args)

    def adjust(scenario: "Scenario") -> "Scenario":
        added: dict[str, Any] = {
            "args": [*scenario.args, *flags.get("args", ())],
            "ignore_errors": [*scenario.ignore_errors, *flags.get("ignore_errors", ())],
            "allow": [*dict.fromkeys([*scenario.allow, *flags.get("allow", ())])],
            "parameters": {**scenario.parameters, **flags.get("parameters", {})},
        }
        return replace(scenario, **(flags | added))

    def show_progress(server: "Server", episodes: int | None) -> None:
        progress.show(progress_text(server, episodes))

    runs = [
        (path, scene)
        for path in _expand(args.scenarios)
        for scene in ([None] if args.scene else scenes_of(path))
    ]
    elsewhere = (
        nullcontext(None)
        if args.cluster is None
        else play_on_cluster(
            args.cluster, runs, adjust, records=bool(args.report), counts_coverage=bool(collector)
        )
    )
    with Results(runs, args.junit, args.report) as results, elsewhere as cluster:
        for index, (path, scene) in enumerate(runs):
            recording = results.next_recording_place()
            if cluster and index in cluster:
                outcome = cluster.outcome(index, (path, scene), recording, collector)
            else:
                outcome = run_scenario(path, recording, show_progress, scene, adjust, collector)
            progress.clear()
            try:
                results.add(outcome)
            finally:
                print(f"{outcome_text(outcome)}\n", flush=True)
        print(totals_text(results.outcomes))
    if collector:
        collector.write()
        print(collector.describe())
    if args.report:
        say(f"The report is in {args.report}")
    return max(outcome.exit_status for outcome in results.outcomes)


def _expand(names: Sequence[str]) -> Iterator[Path]:
    """cmd and PowerShell leave patterns to the program. One that matches nothing is reported."""
    for name in names:
        found = [] if os.path.lexists(name) else glob.glob(name, recursive=True)  # noqa: PTH207
        yield from map(Path, sorted(found) or [name])


def _check_outputs(paths: Sequence[Path]) -> None:
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError(
            "Two of --junit, --report and --coverage name the same file. Give each its own."
        )
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
        # As in `--junit *.toml`, where the flag takes the first scenario for its value.
        if path.suffix.lower() == ".toml":
            raise InputError(
                f"{path} looks like a scenario, so it is not overwritten with results."
            )
