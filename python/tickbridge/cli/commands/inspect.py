"""`tickbridge inspect`: shows what a game's agents see, and where its time goes."""

import argparse
import json
import sys
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.cli import arguments, stream
from tickbridge.cli.terminal import say, table
from tickbridge.common.text import printable
from tickbridge.errors import BridgeError, InputError

if TYPE_CHECKING:
    from tickbridge.testing.inspection.survey import Survey


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "inspect",
        help="check what a game's agents observe, and where its time goes",
        description="Play a game briefly with random actions. Show each behavior's specs, each "
        "sensor's range, what looks wrong, and where a tick's time goes.",
    )
    parser.add_argument("game", metavar="GAME", help=arguments.GAME_HELP)
    parser.add_argument(
        "--sheet",
        type=Path,
        metavar="FILE",
        help="save camera and grid observations as this PNG picture",
    )
    parser.add_argument(
        "--steps",
        type=arguments.count,
        metavar="N",
        help="play N agent steps (default: 300 exchanges, however many agents those have)",
    )
    parser.add_argument(
        "--policy",
        action="append",
        default=[],
        metavar="[BEHAVIOR=]SOURCE",
        help="play with this policy, as in `serve` (default: random)",
    )
    arguments.add_run_flags(parser, "seed")
    parser.add_argument("--json", action="store_true", help="print only one JSON object on stdout")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.testing.inspection.summary import summarise

    sheet = args.sheet and _checked_sheet_path(args.sheet)
    # What a Python policy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr) if args.json else nullcontext():
        survey = _play(args)
    summary = summarise(survey)
    stream.emit("inspected", summary=summary)
    print(json.dumps(summary) if args.json else _text(summary, survey), flush=True)
    if sheet:
        _save_sheet(survey, sheet)
    return BridgeError.exit_status if any(found.is_error for found in survey.findings) else 0


def _checked_sheet_path(path: Path) -> Path:
    from tickbridge.testing.inspection.sheet import is_sheet

    path = path.expanduser()
    if path.suffix.lower() != ".png" or path.is_dir():
        raise InputError(f"--sheet {path} is not a PNG file's name. Give one such as sheet.png.")
    if not path.parent.is_dir():
        raise InputError(f"--sheet {path} cannot be written. Make the folder {path.parent} first.")
    if path.exists() and path.stat().st_size and not is_sheet(path):
        raise InputError(
            f"{path} exists and is not a sheet of `inspect`, so it is left as it is. Remove it, or "
            "choose another name."
        )
    return path


def _play(args: argparse.Namespace) -> "Survey":
    from tickbridge.policy.options import PolicyOptions
    from tickbridge.running.launcher import Watch, open_hub
    from tickbridge.running.launcher.watch import script_log
    from tickbridge.running.serving import PolicyTable
    from tickbridge.testing.inspection.findings import Faults
    from tickbridge.testing.inspection.survey import Survey

    spec = arguments.run_spec(args)
    spec = replace(spec, parameters={**spec.parameters, "tickbridge.tools": 1})
    sources = {None: "random", **arguments.policy_sources(args.policy)}
    policies = PolicyTable(sources, PolicyOptions(seed=spec.seed))
    faults = Faults()
    faults.addFilter(lambda record: record.name != script_log.name)  # The survey lists those.
    with faults.hearing_warnings(), open_hub(spec, Watch(spec, strict=False), profile=True) as hub:
        survey = Survey(hub, policies, faults, args.steps)
        survey.play()
    if unknown := [name for name in policies.named_behaviors if name not in survey.behaviors]:
        raise InputError(f"--policy names {unknown}, but the game has {list(survey.behaviors)}.")
    return survey


def _save_sheet(survey: "Survey", path: Path) -> None:
    from tickbridge.testing.inspection.sheet import draw_sheet, save_sheet

    sheet = draw_sheet(survey.behaviors.values())
    if sheet is None:
        say(f"warning: {path} was not written, because no camera or grid has observed.")
    else:
        save_sheet(sheet, path)
        say(f"Saved {path}.")


def _text(summary: dict[str, Any], survey: "Survey") -> str:
    from tickbridge.running.isolation.stops import stops_text

    sections = [f"{summary['agent_steps']:,} agent steps in {summary['exchanges']:,} exchanges"]
    sections += [_behavior_text(*entry) for entry in summary["behaviors"].items()]
    if summary["tick_seconds"]:
        sections.append(_time_text(summary["tick_seconds"]))
    if survey.stopped:
        sections.append(printable(stops_text(survey.stopped)))
    findings = [f"{found['severity']}: {found['message']}" for found in summary["findings"]]
    return "\n\n".join([*sections, "\n".join(findings) or "Nothing looks wrong."])


def _behavior_text(name: str, behavior: dict[str, Any]) -> str:
    rewards = behavior["rewards"]
    actions = (
        f"{behavior['continuous_actions']} continuous, "
        f"discrete branches {behavior['discrete_branches']}"
    )
    if order := behavior["action_order"]:
        actions += "; " + ", ".join(f"{key} ({kind} {size})" for key, kind, size in order)
    header = ("sensor", "kind", "type", "shape", "stack", "least", "greatest", "mean", "constant")
    sensors = [
        (
            sensor_name,
            *(str(sensor[field]) for field in ("kind", "dtype", "shape", "stack")),
            *(_number(sensor[field]) for field in ("least", "greatest", "mean")),
            f"{sensor['constant_values']:,} of {sensor['values']:,}",
        )
        for sensor_name, sensor in behavior["sensors"].items()
    ]
    lines = [
        f"agents:   {behavior['agents']:,}, with {behavior['agent_steps']:,} agent steps",
        f"actions:  {actions}",
        f"rewards:  {_number(rewards['least'])} to {_number(rewards['greatest'])}; "
        f"{rewards['nonzero']:,} of {rewards['count']:,} were not 0",
        f"episodes: {behavior['terminated']:,} terminated, {behavior['truncated']:,} truncated; "
        f"mean return {_number(behavior['mean_return'])}",
        *table([header, *sensors], 4).split("\n"),
    ]
    return "\n  ".join([f"Behavior '{name}'", *lines])


def _time_text(seconds: dict[str, Any]) -> str:
    parts = [("game", seconds["game"])]
    parts += [
        (f"sensor {behavior}/{name}", spent)
        for behavior, sensors in seconds["sensors"].items()
        for name, spent in sensors.items()
    ]
    parts += [("transport", seconds["transport"]), ("policy", seconds["policy"])]
    total = sum(spent for _, spent in parts)
    rows = [
        (name, f"{spent * 1e6:,.1f}", f"{spent / total:.0%}")
        for name, spent in [*parts, ("total", total)]
    ]
    return table([(f"The mean of {seconds['ticks']:,} ticks", "us", "share"), *rows])


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"
