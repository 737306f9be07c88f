"""`tickbridge serve`: plays games with policies."""

import argparse
import sys
from contextlib import nullcontext, redirect_stdout
from typing import TYPE_CHECKING

from tickbridge.cli import arguments
from tickbridge.cli.idle_cores import IdleCores
from tickbridge.cli.main import INTERRUPTED
from tickbridge.cli.terminal import progress, say
from tickbridge.common.validation import Fraction
from tickbridge.errors import EngineLostError, InputError
from tickbridge.running.run_spec import RunSpec

if TYPE_CHECKING:
    from tickbridge.running.launcher import Watch
    from tickbridge.running.serving import Server


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "serve",
        help="play a game with a policy",
        description="Play a game with a policy. With --launch it starts the game. Without, it "
        "waits for games, such as one started with Play in the editor, until Ctrl-C.",
    )
    add_flags(parser)
    parser.set_defaults(run=run)


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Adds every flag that `run` reads."""
    _add_policy_flags(parser.add_argument_group("policy"))
    _add_game_flags(parser.add_argument_group("game"))
    group = parser.add_argument_group("run")
    limit = group.add_mutually_exclusive_group()
    limit.add_argument(
        "--episodes",
        type=arguments.count,
        metavar="N",
        help="stop when each behavior's first N episodes to start have ended",
    )
    limit.add_argument(
        "--steps", type=arguments.count, metavar="N", help="stop after N agent steps"
    )
    group.add_argument(
        "--record", metavar="FILE", help="stream the run to a file, for `replay` or for Python"
    )
    group.add_argument("--json", action="store_true", help="print only a JSON summary on stdout")


def _add_policy_flags(group: "argparse._ArgumentGroup") -> None:
    group.add_argument(
        "--policy",
        action="append",
        required=True,
        metavar="[BEHAVIOR=]SOURCE",
        help="an .onnx file, random, heuristic, FILE.py[:NAME] or MODULE:NAME; repeat it to give "
        "behaviors their own",
    )
    group.add_argument(
        "--deterministic", action="store_true", help="take the most likely action, do not sample"
    )
    group.add_argument(
        "--skill",
        type=arguments.reader(Fraction),
        default=1.0,
        metavar="X",
        help="play each .tbpolicy at this skill, from 0 to 1 (default: 1)",
    )
    group.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="[BEHAVIOR=]TENSOR=ROLE",
        help="say what a model's input or output is for, such as x=rays+vector or y=@logits",
    )
    group.add_argument("--watch", action="store_true", help="reload a model when its file changes")
    arguments.add_runtime_flags(group)


def _add_game_flags(group: "argparse._ArgumentGroup") -> None:
    where = group.add_mutually_exclusive_group()
    where.add_argument("--launch", dest="game", metavar="GAME", help=arguments.GAME_HELP)
    arguments.add_flags(where, RunSpec, ["channel"])
    arguments.add_run_flags(group, "seed", "instances", "show", "mode", "wait")


def run(args: argparse.Namespace) -> int:
    from tickbridge.cli import summary
    from tickbridge.running.isolation.stops import stops_text
    from tickbridge.running.launcher import Watch

    spec = arguments.run_spec(args)
    watch = Watch(spec)
    # What a Python policy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr) if args.json else nullcontext():
        server, interrupted = _play(spec, watch, args)
    if args.json:
        print(summary.summary_json(server, watch.stopped))
    else:
        print(summary.summary_text(server, server.hub.stats))
        if not spec.lockstep and server.engines:
            print(f"\n{summary.realtime_text(server)}")
        if watch.stopped:
            print(f"\n{stops_text(watch.stopped)}")
    cut_short = bool(args.episodes or args.steps) and not server.finished
    if cut_short and not interrupted and not server.lost:
        output = server.hub.output()
        last_words = f"\nIts last output:\n{output}" if output else ""
        raise EngineLostError(f"The game quit before the run was complete.{last_words}")
    if server.policy_failures:
        raise InputError(f"A policy failed in {server.policy_failures:,} exchanges; see above.")
    if server.lost:
        return EngineLostError.exit_status
    # Ctrl-C is the only end of a server that waits for games, and has no limit.
    return INTERRUPTED if cut_short or (interrupted and spec.game is not None) else 0


def _play(spec: RunSpec, watch: "Watch", args: argparse.Namespace) -> tuple["Server", bool]:
    """Returns the server with its figures, and whether Ctrl-C stopped it."""
    from tickbridge.cli.summary import progress_text
    from tickbridge.policy.options import PolicyOptions
    from tickbridge.recording import record
    from tickbridge.running.launcher import open_hub
    from tickbridge.running.serving import PolicyTable, Server

    options = PolicyOptions(
        deterministic=args.deterministic,
        skill=args.skill,
        seed=spec.seed,
        providers=tuple(args.provider),
        threads=args.threads,
        watch=args.watch,
    )
    policies = PolicyTable(
        arguments.policy_sources(args.policy), options, arguments.mappings(args.map)
    )
    idle_cores = IdleCores(spec)

    def show_progress(server: "Server") -> None:
        idle_cores.check_engines(server.hub.engines)
        progress.show(progress_text(server, args.episodes))

    with open_hub(spec, watch) as hub, record(hub, args.record) if args.record else nullcontext():
        server = Server(
            hub,
            policies,
            episodes=args.episodes,
            steps=args.steps,
            expected=policies.named_behaviors,
            timeout=spec.silence_limit,
            outlive_engines=spec.game is None,
            live=not spec.lockstep,
            on_progress=show_progress,
        )
        try:
            if spec.game is None:
                say(f"Waiting for games on the channel '{spec.channel}'. Ctrl-C stops.")
            server.run()
        except KeyboardInterrupt:
            return server, True
        finally:
            progress.clear()
    return server, False
