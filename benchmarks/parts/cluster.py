"""Training on one Ray node and on two, each with a core of its own, and what limits more nodes."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.closed_cluster import HEAD, Machine, closed_cluster, is_possible
from benchmarks.harness import Bench, Table

_SAMPLE = Path(__file__).parents[2] / "samples/godot/balance"
_TOTALS = re.compile(r"([\d,]+) agent steps in .* \(([\d,]+)/s\).* waited (\d+\.\d)%")


class _Result(NamedTuple):
    steps: float
    steps_per_second: float
    waiting_share: float
    cable_bytes: int


def _train(head: Machine, game: Path, steps: int, games: int) -> _Result:
    flags = [f"--steps={steps}", f"--instances={games}", f"--cluster={HEAD}", "--no-calibrate"]
    command = [sys.executable, "-m", "tickbridge", "train", game, "--out=run", "--overwrite"]
    before = head.cable_bytes()
    said = head.run(*command, *flags, cwd=game.parent)
    if not (found := _TOTALS.search(said)):
        raise RuntimeError(f"The run gave no totals:\n{said}")
    made, rate, percent = (float(each.replace(",", "")) for each in found.groups())
    return _Result(made, rate, percent / 100, head.cable_bytes() - before)


def run(bench: Bench) -> list[Table]:
    if not is_possible():
        print("The cluster's benchmark needs Linux's namespaces.", file=sys.stderr)
        return []
    game, steps = bench.godot_project(_SAMPLE), 600_000 if bench.full else 200_000
    with closed_cluster(pinned=True) as (head, _):
        _train(head, game, 64, 2)  # Each node gets the project, and imports it.
        one, two = (_train(head, game, steps, games) for games in (1, 2))
    # The learner's seconds for a step stay the same, however many nodes play.
    most = one.steps_per_second / one.waiting_share
    figures: dict[str, float | str] = {
        "1 node, steps/s": one.steps_per_second,
        "2 nodes, steps/s": two.steps_per_second,
        "ratio": two.steps_per_second / one.steps_per_second,
        "learner's share on 1, %": 100 * one.waiting_share,
        "on 2, %": 100 * two.waiting_share,
        "most steps/s": most,
        "bytes a remote step": two.cable_bytes / (two.steps / 2),
    }
    return [Table(f"Training {_SAMPLE.name} on a cluster", [figures])]
