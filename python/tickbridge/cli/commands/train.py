"""`tickbridge train`: from a game to a policy for each of its behaviors."""

import argparse
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.cli import arguments, stream, training_events
from tickbridge.cli.idle_cores import IdleCores
from tickbridge.cli.main import INTERRUPTED
from tickbridge.cli.terminal import progress, say, table
from tickbridge.common.validation import rules_of
from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.run_spec import RunSpec
from tickbridge.train import settings

if TYPE_CHECKING:
    from tickbridge.train.games import Games
    from tickbridge.train.run import Run

_LINE_SECONDS = 10.0  # between progress lines, where stderr is not a terminal
_ABILITIES = ("self_play", "memory", "curiosity", "demos", "init_from")


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "train",
        help="train a policy for each of a game's behaviors",
        description="Train a policy for each of a game's behaviors, and write it to "
        "DIR/BEHAVIOR.onnx and DIR/BEHAVIOR.tbpolicy. Ctrl-C saves, and --resume goes on.",
    )
    game = parser.add_mutually_exclusive_group(required=True)
    game.add_argument("game", nargs="?", metavar="GAME", help=arguments.GAME_HELP)
    game.add_argument(
        "--attach",
        nargs="?",
        const="default",
        metavar="CHANNEL",
        help="wait for a game that starts by itself, such as by Play in the editor",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="go on from the checkpoint in DIR")
    earlier.add_argument("--overwrite", action="store_true", help="replace the run in DIR")
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a TOML file of settings, [[lessons]] and [behaviors.NAME]; flags go over it",
    )

    group = parser.add_argument_group("game")
    arguments.add_run_flags(group, "show", "instances")
    arguments.add_cluster_flag(group)
    group = parser.add_argument_group("abilities")
    group.add_argument(
        "--policy",
        action="append",
        default=[],
        metavar="BEHAVIOR=SOURCE",
        help="Hold a behavior fixed, with a model, random, heuristic or FILE.py; may be repeated",
    )
    arguments.add_flags(group, settings.TrainingSettings, _ABILITIES)
    others = rules_of(settings.TrainingSettings).keys() - rules_of(RunSpec).keys() - {*_ABILITIES}
    arguments.add_flags(
        parser.add_argument_group("settings"), settings.TrainingSettings, {"seed", *others}
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    flags = arguments.chosen(args, settings.TrainingSettings)
    flags.pop("game", None)
    in_file = settings.read_file(args.config) if args.config else {}
    chosen = settings.combine(in_file, settings.check(flags))
    where: dict[str, Any] = {"game": args.game}
    if args.game is None:
        if args.cluster is not None:
            raise InputError("A cluster's nodes launch their own games. Give GAME, not --attach.")
        where |= {"channel": args.attach, "instances": arguments.run_spec(args).instances}
    policies = arguments.policy_sources(args.policy)
    if None in policies:
        raise InputError(f"Say which behavior to hold fixed: --policy BEHAVIOR={policies[None]}.")

    from tickbridge.train.run import open_run

    with open_run(
        args.out, chosen, resume=args.resume, overwrite=args.overwrite, policies=policies
    ) as training:
        training_events.tell_curves(training)
        if training.budget.is_spent:
            training.save()
            say(f"This run has made its {training.budget.steps:,} steps. Give more with --steps.")
            if training.goal.is_open:
                say("So its return was not confirmed.")
            return int(training.goal.is_open)
        return _train(training, where, args.cluster)


def _train(training: "Run", where: dict[str, Any], cluster: str | None) -> int:
    from tickbridge.running.isolation.stops import stops_text
    from tickbridge.train.evaluation import assessment_notes
    from tickbridge.train.games import open_games
    from tickbridge.train.progress import summary_rows, totals_text

    interrupted = False
    try:
        with open_games(training, cluster, **where) as games:
            if games.name is None:
                say(f"Waiting for games on the channel '{where['channel']}'. Ctrl-C stops.")
            spec = dataclasses.replace(training.settings, game=games.name)
            training.train(games, _progress_shower(IdleCores(spec, cluster), games))
    except KeyboardInterrupt:
        if not (training.budget.new_steps and training.is_saved):
            raise
        interrupted = True
    finally:
        progress.clear()
        training_events.tell_policies(training)
    totals = totals_text(training, games.waiting_seconds)
    print(f"{totals}\n\n{table(summary_rows(training), text_columns=2)}")
    if stopped := stops_text(games.stopped):
        print(f"\n{stopped}")
    for note in assessment_notes(training):
        say(note)
    if interrupted:
        say("Interrupted, and saved. The same command with --resume goes on.")
        return INTERRUPTED
    if games.lost_for_good:
        return EngineLostError.exit_status
    return int(training.goal.is_open)


def _progress_shower(idle_cores: IdleCores, games: "Games") -> Callable[["Run"], None]:
    from tickbridge.train.progress import progress_text

    next_line = 1.0

    def show(training: "Run") -> None:
        nonlocal next_line
        idle_cores.check_engines(games.engines)
        if stream.is_due("training"):
            training_events.tell_progress(training)
        if progress.is_shown:
            progress.show(progress_text(training))
        elif training.budget.seconds >= next_line:
            next_line = training.budget.seconds + _LINE_SECONDS
            say(progress_text(training))

    return show
