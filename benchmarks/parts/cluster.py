"""Training on one Ray node and on two, each with a core of its own, and what limits more nodes.

The games are bound by their engine: one of our own, and the first of TICKBRIDGE_GODOT_RL_GAMES.
"""

import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.closed_cluster import HEAD, Machine, closed_cluster, is_possible
from benchmarks.harness import GODOT_PROJECTS, Bench, Table
from benchmarks.parts.real_games import named_games

_TOTALS = re.compile(r"([\d,]+) agent steps in .* \(([\d,]+)/s\).* waited (\d+\.\d)%")


class _Result(NamedTuple):
    steps: float
    steps_per_second: float
    waiting_share: float
    cable_bytes: int


def _train(head: Machine, game: Path, seconds: float, games: int) -> _Result:
    flags = [f"--minutes={seconds / 60}", f"--instances={games}", f"--cluster={HEAD}"]
    flags.append("--no-calibrate")
    command = [sys.executable, "-m", "tickbridge", "train", game, "--out=run"]
    shutil.rmtree(game.parent / "run", ignore_errors=True)  # With --overwrite it saves early.
    before = head.cable_bytes()
    said = head.run(*command, *flags, cwd=game.parent)
    if not (found := _TOTALS.search(said)):
        raise RuntimeError(f"The run gave no totals:\n{said}")
    made, rate, percent = (float(each.replace(",", "")) for each in found.groups())
    return _Result(made, rate, percent / 100, head.cable_bytes() - before)


def _compare(head: Machine, game: Path, seconds: float) -> dict[str, float | str]:
    # The order cancels a steady drift of the machine's speed.
    one, two, two_again, one_again = (_train(head, game, seconds, games) for games in (1, 2, 2, 1))
    one_rate = (one.steps_per_second + one_again.steps_per_second) / 2
    two_rate = (two.steps_per_second + two_again.steps_per_second) / 2
    return {
        "game": game.name,
        "1 node, steps/s": one_rate,
        "2 nodes, steps/s": two_rate,
        "ratio": two_rate / one_rate,
        "learner's share on 1, %": 100 * one.waiting_share,
        "on 2, %": 100 * two.waiting_share,
        # The first run on two nodes also sends the project.
        "bytes a remote step": two_again.cable_bytes / (two_again.steps / 2),
    }


def run(bench: Bench) -> list[Table]:
    if not is_possible():
        print("The cluster's benchmark needs Linux's namespaces.", file=sys.stderr)
        return []
    games = map(bench.godot_project, [GODOT_PROJECTS / "pushers", *named_games()[:1]])
    with closed_cluster(pinned=True) as (head, _):
        rows = [_compare(head, game, 10 * bench.seconds) for game in games]
    return [Table("Training on a cluster", rows)]
