"""`tickbridge compare`: plays policies or skills on the same seeds, and ranks them."""

import argparse
import json
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated

from tickbridge.cli import arguments
from tickbridge.cli.terminal import progress, table
from tickbridge.common.validation import Fraction, whole
from tickbridge.errors import InputError

_SEEDS, _EPISODES = 20, 100
_SEEDS_WITH_EPISODES = 5
_MAX_STEPS = 10_000
_PLOT, _RESULTS = "comparison.png", "comparison.json"


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="rank policies or skills by playing them on the same seeds",
        description="Play policies or skills on the same seeds, and rank them with confidence "
        "intervals. Where a game's agents are in teams, they play each other and get Elo ratings.",
    )
    parser.add_argument(
        "policies",
        nargs="+",
        metavar="POLICY",
        help="a .tbpolicy or .onnx file, random, heuristic, game or FILE.py[:NAME]; "
        "FILE.tbpolicy@0.5 plays at that skill",
    )
    parser.add_argument(
        "--skill",
        type=arguments.reader(Fraction),
        nargs="+",
        action="extend",
        default=[],
        metavar="X",
        help="play each .tbpolicy at each of these skills",
    )
    parser.add_argument(
        "--deterministic", action="store_true", help="take the most likely action, do not sample"
    )
    parser.add_argument(
        "--behavior", metavar="NAME", help="the one that they play, if the game has several"
    )
    parser.add_argument(
        "--policy",
        action="append",
        default=[],
        metavar="BEHAVIOR=SOURCE",
        help="what plays another behavior (default: the game itself); may be repeated",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("compare-results"),
        metavar="DIR",
        help=f"for {_PLOT} and {_RESULTS} (default: compare-results)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    _add_game_flags(parser.add_argument_group("game"))
    parser.set_defaults(run=run)


def _add_game_flags(group: "argparse._ArgumentGroup") -> None:
    group.add_argument(
        "--launch", dest="game", required=True, metavar="GAME", help=arguments.GAME_HELP
    )
    group.add_argument(
        "--seeds",
        type=arguments.reader(Annotated[int, whole(2, 1_000_000)]),
        metavar="N",
        help=f"play at least N seeds (default: {_SEEDS}, or {_SEEDS_WITH_EPISODES} with "
        "--episodes)",
    )
    group.add_argument(
        "--episodes",
        type=arguments.count,
        metavar="N",
        help=f"play at least N episodes with each (default: {_EPISODES}, or any with --seeds)",
    )
    group.add_argument(
        "--max-steps",
        type=arguments.count,
        default=_MAX_STEPS,
        metavar="N",
        help=f"cut episodes short after N decisions (default: {_MAX_STEPS})",
    )
    arguments.add_run_flags(group, "seed", "instances")


def run(args: argparse.Namespace) -> int:
    from tickbridge.common.output_folder import OutputFolder
    from tickbridge.policy.options import PolicyOptions
    from tickbridge.testing.comparison import report
    from tickbridge.testing.comparison.contest import Contest, Terms, read_contenders

    others = arguments.policy_sources(args.policy)
    if None in others or args.behavior in others:
        raise InputError(
            "--policy is for another behavior than the one compared: --policy BEHAVIOR=SOURCE. "
            "The policies to compare need no flag."
        )
    terms = Terms(
        args.behavior,
        {name: source for name, source in others.items() if name},
        seeds=args.seeds or (_SEEDS_WITH_EPISODES if args.episodes else _SEEDS),
        episodes=args.episodes or (0 if args.seeds else _EPISODES),
        max_steps=args.max_steps,
    )
    spec = arguments.run_spec(args)
    options = PolicyOptions(deterministic=args.deterministic, seed=spec.seed)
    # What a Python policy prints must not end up in the JSON.
    with redirect_stdout(sys.stderr) if args.json else nullcontext():
        contenders = read_contenders(args.policies, args.skill)
        contest = Contest(contenders, spec, terms, options, progress.show)
        with OutputFolder(args.out, "compare") as folder:
            folder.require_free(_PLOT, _RESULTS)
            ranking = contest.play()
            facts = report.as_json(ranking) | {"plot": str(args.out / _PLOT)}
            folder.write(_PLOT, report.draw(ranking))
            folder.write(_RESULTS, json.dumps(facts, indent=2).encode())
            folder.publish()
    progress.clear()
    if args.json:
        print(json.dumps(facts))
    else:
        print(table(report.table_rows(ranking), text_columns=2))
        print(f"\n{report.conclusion(ranking)}\nThe plot is {facts['plot']}.")
    return 0
