"""`tickbridge playtest`: runs scenario files, for CI."""

import argparse
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tickbridge.cli import arguments
from tickbridge.cli.terminal import progress, say
from tickbridge.errors import InputError

if TYPE_CHECKING:
    from tickbridge.playtest.outcome import Outcome


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "playtest",
        help="play scenario files headless, and check what they expect",
        description="Play each scenario headless, and check what it expects. The exit status is 0 "
        "if all pass, 1 if a check fails, and 2 if a scenario cannot be run.",
    )
    parser.add_argument(
        "scenarios", nargs="+", type=Path, metavar="FILE", help="a scenario's .toml"
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="write an HTML page, and beside it the recordings that its commands replay",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.cli.summary import progress_text
    from tickbridge.playtest.runner import run_scenario
    from tickbridge.playtest.summary import outcome_text, totals_text

    _prepare_outputs([path for path in (args.junit, args.report) if path])
    outcomes: list[Outcome] = []
    for place, path in enumerate(args.scenarios, 1):
        recording = _recording_path(args.report, place, path) if args.report else None
        outcome = run_scenario(path, recording, lambda *run: progress.show(progress_text(*run)))
        outcomes.append(outcome)
        progress.clear()
        # After each scenario, so that a job that is cancelled keeps what it has.
        _write_outputs(args, outcomes)
        print(f"{outcome_text(outcome)}\n", flush=True)
    print(totals_text(outcomes))
    if args.report:
        say(f"The report is in {args.report}")
    return max(outcome.exit_status for outcome in outcomes)


def _prepare_outputs(paths: Sequence[Path]) -> None:
    """Finds a bad path before any game is played, and leaves no earlier result to be misread."""
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("--junit and --report name the same file. Give each its own.")
    for path in paths:
        # As in `--junit *.toml`, where the flag takes the first scenario for its value.
        if path.suffix.lower() == ".toml":
            raise InputError(
                f"{path} looks like a scenario, so it is not overwritten with results."
            )
    for path in paths:
        _write(path, "")


def _recording_path(report: Path, place: int, scenario: Path) -> Path:
    name = re.sub(r"[^\w.-]", "_", scenario.stem)[:60]
    return report.with_name(f"{report.stem}-recordings") / f"{place}-{name}.tbrec"


def _write_outputs(args: argparse.Namespace, outcomes: Sequence["Outcome"]) -> None:
    if args.junit:
        from tickbridge.playtest.junit import junit_xml

        _write(args.junit, junit_xml(outcomes))
    if args.report:
        from tickbridge.playtest.report import report_html

        _write(args.report, report_html(outcomes))


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
