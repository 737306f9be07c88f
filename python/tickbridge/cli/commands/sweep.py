"""`tickbridge sweep`: trains with several seeds and settings, and compares them."""

import argparse
import dataclasses
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from tickbridge.cli import arguments
from tickbridge.cli.main import INTERRUPTED
from tickbridge.cli.terminal import say, table
from tickbridge.common.text import counted, printable
from tickbridge.errors import BridgeError
from tickbridge.running.run_spec import automatic_instances
from tickbridge.train import settings
from tickbridge.train.sweep.plan import Jobs, Plan, read_plan

if TYPE_CHECKING:
    from tickbridge.train.sweep.workers import Workers


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "sweep",
        help="train with several seeds and settings, and compare them",
        description="Train with the seeds and settings of one file, and compare them in "
        "DIR/report.html. After Ctrl-C or a crash, the same command goes on.",
    )
    parser.add_argument("game", metavar="GAME", help=arguments.GAME_HELP)
    parser.add_argument(
        "--config",
        type=Path,
        required=True,
        metavar="FILE",
        help="a TOML file of training settings, with [sweep] and [sweep.vary]",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the sweep's folder")
    parser.add_argument(
        "--jobs",
        type=arguments.reader(Jobs),
        metavar="N",
        help="how many runs train at once (default: one for each core)",
    )
    arguments.add_run_flags(parser.add_argument_group("game"))
    arguments.add_cluster_flag(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    flags = arguments.run_flags(args)
    game = flags.pop("game")
    plan = read_plan(args.config, settings.check(flags))

    from tickbridge.train.sweep import summary
    from tickbridge.train.sweep.runner import open_sweep

    status = 0
    with open_sweep(game, plan, args.out) as sweep:
        done = sum(len(trial.runs) for trial in sweep.results.trials)
        say(f"{counted(plan.trials, 'trial')} of {counted(len(plan.seeds), 'seed')}.")
        if done:
            say(f"Going on after {counted(done, 'run')}.")
        try:
            with _open_workers(game, plan, args.jobs or plan.jobs, args.cluster) as workers:
                sweep.run(workers)
        except KeyboardInterrupt:
            say("Interrupted, and saved. The same command goes on.")
            status = INTERRUPTED
    if ranked := sweep.results.ranked():
        print(table([summary.HEADER, *summary.rows(sweep.results)], text_columns=3))
        print(printable(f"\n{summary.verdict(sweep.results)}\nReport: {sweep.page}"))
        if ranked[0].finished:
            print(printable(f"Its settings, for `train --config`: {sweep.best_settings}"))
    return status or (BridgeError.exit_status if any(t.has_failed for t in ranked) else 0)


def _open_workers(
    game: str, plan: Plan, jobs: int | None, cluster: str | None
) -> AbstractContextManager["Workers"]:
    from tickbridge.running.launcher.game import find_game
    from tickbridge.train.sweep.cluster import cluster_workers
    from tickbridge.train.sweep.workers import local_workers

    if cluster is not None:
        return cluster_workers(cluster, game, plan, jobs)
    shared = settings.resolve(plan.shared)
    find_game(dataclasses.replace(shared, game=game))  # which imports a project, once for all runs
    return local_workers(jobs or max(automatic_instances() // shared.instances, 1))
