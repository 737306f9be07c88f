"""`tickbridge export`: compiles a model into a file that a game runs with no Python."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.cli import arguments
from tickbridge.cli.terminal import progress
from tickbridge.common.validation import Positive
from tickbridge.errors import InputError

if TYPE_CHECKING:
    from tickbridge.bridge.specs import BehaviorSpec
    from tickbridge.export.exporting import Export
    from tickbridge.export.trials import Trial
    from tickbridge.policy.model import Model
    from tickbridge.running.serving import PolicyTable

_EPISODES = 50
_MINUTES = 2.0


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "export",
        help="compile a model into a .tbpolicy file, which runs inside the game",
        description="Compile an ONNX model into a .tbpolicy file, which an agent runs inside the "
        "game with no Python. The file is written only if it agrees with ONNX Runtime.",
    )
    parser.add_argument("model", metavar="MODEL", type=Path, help="an .onnx file")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="the file to write (default: beside the model)"
    )
    parser.add_argument(
        "--behavior", metavar="NAME", help="the game's behavior, if the model fits several"
    )
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="TENSOR=ROLE",
        help="say what an input or output is for, as for serve",
    )
    parser.add_argument(
        "--int8",
        action="store_true",
        help="round the weights to 8 bits: faster, and a quarter of the size. Reports how well "
        "the result agrees with the float32 policy, and with --launch the return of each",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    group = parser.add_argument_group("game")
    group.add_argument(
        "--launch",
        dest="game",
        metavar="GAME",
        help=f"{arguments.GAME_HELP}; needed unless the model records its game's layout, as those "
        "from train do",
    )
    group.add_argument(
        "--episodes",
        type=arguments.count,
        metavar="N",
        help=f"with --int8, how many episodes each policy plays (default: {_EPISODES})",
    )
    group.add_argument(
        "--calibrate",
        action=argparse.BooleanOptionalAction,
        help="play the game to calibrate the policy's skill (default: with --launch)",
    )
    group.add_argument(
        "--minutes",
        type=arguments.reader(Positive),
        metavar="X",
        help=f"the longest that calibration may take (default: {_MINUTES:g})",
    )
    group.add_argument(
        "--policy",
        action="append",
        default=[],
        metavar="BEHAVIOR=SOURCE",
        help="what plays another behavior during calibration (default: the game itself)",
    )
    arguments.add_run_flags(group, "seed", "instances")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.common.files import write_if_different
    from tickbridge.export.exporting import export_model, warning_once
    from tickbridge.policy.model import Model

    if args.episodes is not None and not (args.int8 and args.game is not None):
        raise InputError(
            "--episodes measures an 8-bit policy in its game. Add --int8 and --launch."
        )
    others = _other_players(args)
    model = Model(args.model.expanduser())
    out = _destination(args.out, model.path)
    mappings = arguments.mappings(args.map)
    named = {name for name in (args.behavior, *mappings) if name is not None}
    if len(named) > 1:
        raise InputError(f"A file is for one behavior, not for {', '.join(sorted(named))}.")
    behavior = next(iter(named), None)
    mapping = mappings.get(None, {}) | mappings.get(behavior, {})
    with warning_once():
        spec, seen = _meet_behavior(args, model, behavior, mapping)
        export = export_model(model, spec, mapping, seen, int8=args.int8)
    data = export.int8 or export.data
    facts: dict[str, Any] = {"file": str(out), "behavior": spec.name}
    measured: list[str] = []
    if args.int8:
        facts["int8"], measured = _measure_int8(args, export)
    if others and seen:  # A game that asked for no decision would ask for none now.
        with warning_once():
            data, facts["skill"], text = _calibrate(args, out, data, others)
        measured.append(text)
    facts["bytes"] = len(data)
    lines = [
        f"Wrote {out} for '{spec.name}' ({len(data):,} bytes). "
        f"{'In float32 it' if args.int8 else 'It'} differs from ONNX Runtime by at most "
        f"{export.difference:.1e}{' in the game and' * bool(seen)} on made-up batches."
    ]
    write_if_different(out, data)
    if args.json:
        print(json.dumps(facts | {"difference": export.difference}))
    else:
        print(*lines, *measured, "Put it in the agent's Policy slot.", sep="\n")
    return 0


def _other_players(args: argparse.Namespace) -> "PolicyTable | None":
    """Those of the other behaviors during calibration; None if there is to be none."""
    from tickbridge.policy.options import PolicyOptions
    from tickbridge.running.serving import PolicyTable

    if args.game is None or args.calibrate is False:
        if args.calibrate or args.minutes or args.policy:
            raise InputError(
                "--calibrate, --minutes and --policy are for calibrating skill, which needs "
                "--launch GAME and cannot go with --no-calibrate."
            )
        return None
    sources = arguments.policy_sources(args.policy)
    if None in sources:
        raise InputError(f"Say which behavior it plays: --policy BEHAVIOR={sources[None]}.")
    return PolicyTable({None: "game", **sources}, PolicyOptions(seed=0))


def _calibrate(
    args: argparse.Namespace, out: Path, data: bytes, others: "PolicyTable"
) -> tuple[bytes, dict[str, Any], str]:
    """Returns the file with its calibration, and how that went: for JSON, and as sentences."""
    from tickbridge.export.calibration import calibrate_in_game, with_calibration
    from tickbridge.policy.exported import PolicyFile

    minutes = args.minutes or _MINUTES
    progress.show(f"Calibrating skill, for {minutes:g} minutes at most.")
    try:
        found = calibrate_in_game(
            arguments.run_spec(args), PolicyFile(out, data), others, 60 * minutes
        )
    finally:
        progress.clear()
    facts = {
        "calibrated": bool(found.handicaps),
        "measure": "elo" if found.rated else "return",
        "random": found.random and found.random.mean,
        "whole": found.whole and found.whole.mean,
        "margin": found.margin if found.handicaps else None,
    }
    advice = " Allow more with --minutes." * found.needs_more_play
    return with_calibration(data, found.handicaps), facts, f"{found}{advice}"


def _measure_int8(args: argparse.Namespace, export: "Export") -> tuple[dict[str, Any], list[str]]:
    """Returns the figures for JSON, and as sentences. Raises if too much is lost."""
    from tickbridge.export.fidelity import Agreement, made_up_agreement, play

    original, quantized = export.files()
    facts: dict[str, Any] = {"float32_bytes": len(export.data)}
    agreement, returns = Agreement(), "Add --launch GAME to measure the return of each."
    if args.game is not None:
        run_spec, episodes = arguments.run_spec(args), args.episodes or _EPISODES
        before, agreement = play(run_spec, original, episodes, shadow=quantized)
        agreement.check()
        after, _ = play(run_spec, quantized, episodes)
        facts["played"] = {"float32": before._asdict(), "int8": after._asdict()}
        returns = f"From the same seed, it had {after}, and the float32 policy {before}."
    in_game = agreement.decisions > 0
    if not in_game:
        agreement = made_up_agreement(original, quantized)
        agreement.check()
    facts |= {
        "in_game": in_game,
        "decisions": agreement.decisions,
        "same_choices": agreement.same_choices,
        "mean_difference": agreement.mean_difference,
    }
    where = "in the game" if in_game else "on made-up batches"
    beside = f"Beside the float32 policy ({len(export.data):,} bytes) {where}, {agreement}."
    return facts, [beside, returns]


def _destination(given: Path | None, model: Path) -> Path:
    from tickbridge.policy.files import POLICY_MAGIC, POLICY_SUFFIX, read_start

    out = given.expanduser() if given else model.with_suffix(POLICY_SUFFIX)
    # Engines go by the suffix, and so no model or script can be overwritten by a slip.
    if out.suffix != POLICY_SUFFIX or out.is_dir() or out.resolve() == model.resolve():
        raise InputError(f"--out needs a file's name that ends in {POLICY_SUFFIX}, not {out}.")
    if out.exists() and read_start(out, len(POLICY_MAGIC)) != POLICY_MAGIC:
        raise InputError(f"{out} exists, and is not a policy. Move it, or choose another --out.")
    return out


def _meet_behavior(
    args: argparse.Namespace, model: "Model", behavior: str | None, mapping: dict[str, str]
) -> tuple["BehaviorSpec", list["Trial"]]:
    from tickbridge.export.observing import observe
    from tickbridge.policy.metadata import read_metadata
    from tickbridge.running.launcher import open_hub

    if args.game is not None:
        run_spec = arguments.run_spec(args)
        with open_hub(run_spec) as hub:
            return observe(hub, model, behavior, mapping, run_spec.silence_limit)
    trained_on = read_metadata(model.metadata)
    if trained_on is None:
        raise InputError(
            f"{model.path} does not record its game's sensors and actions. Add --launch GAME, "
            "so that they are read from the game."
        )
    if behavior not in (None, trained_on.name):
        raise InputError(
            f"{model.path} was trained on '{trained_on.name}'. To export it for '{behavior}', "
            "add --launch GAME."
        )
    arguments.run_spec(args)  # refuses the flags that need a game
    return trained_on, []
