"""How long default settings take to teach the balance sample, in real Godot, from nothing."""

from math import nan
from pathlib import Path
from time import perf_counter

import tickbridge
from benchmarks.harness import Bench, Table
from tickbridge.running.install.resources import sample_dir
from tickbridge.train.folder import RunFolder
from tickbridge.train.games import LocalGames
from tickbridge.train.learner import RECENT_EPISODES
from tickbridge.train.run import Run

SEEDS = (1, 2, 3)
GOOD_RETURN = 90  # the mean of the last 100 episodes, played with exploration


class _Learned(Exception):  # noqa: N818 (It is no error.)
    pass


def time_to_learn(game: Path, out: Path, seed: int, good_return: float) -> tuple[float, float]:
    """Returns the seconds, the game's start included, and the steps; or NaNs if it fell short."""
    started = perf_counter()

    def check(training: Run) -> None:
        (learner,) = training.assignment.learners.values()
        if learner.episodes >= RECENT_EPISODES and (learner.mean_return or 0) >= good_return:
            raise _Learned(perf_counter() - started, training.budget.new_steps)

    folder = RunFolder(out)
    with folder.claimed(), tickbridge.launch(game, seed=seed) as hub:
        try:
            training = Run(folder, {"seed": seed})
            training.train(LocalGames(hub, training), check)
        except _Learned as learned:
            return learned.args[0], learned.args[1]
    return nan, nan


def run(bench: Bench) -> list[Table]:
    game = bench.godot_project(sample_dir("godot/balance"))
    table = Table(f"The balance sample, to a mean return of {GOOD_RETURN}")
    for seed in SEEDS:
        seconds, steps = time_to_learn(game, bench.scratch / f"learning {seed}", seed, GOOD_RETURN)
        table.rows.append({"seed": seed, "seconds": seconds, "agent steps": steps})
    return [table]
