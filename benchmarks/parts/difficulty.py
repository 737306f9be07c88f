"""How evenly a freshly trained policy's strength rises with its skill, and what calibration adds to
the time of training. The aim is a share within 0.15 of each skill, on seeds that neither has seen.
"""

from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.harness import Bench, Table
from benchmarks.parts.classic_control import WORLD
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.install.resources import sample_dir
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.comparison.contest import Contender, Contest, Terms
from tickbridge.train.api import train

SKILLS = (0.25, 0.5, 0.75)
FRESH_SEED = 1000


def shares(game: str, policy: Path, seeds: int) -> dict[str, float]:
    """How far each skill gets along the way from random play to the whole policy."""
    contenders = [Contender("random"), *(Contender(str(policy), s) for s in (1, *SKILLS))]
    terms = Terms(None, {}, seeds=seeds, episodes=0, max_steps=10_000)
    run = RunSpec(game=game, seed=FRESH_SEED)
    ranking = Contest(contenders, run, terms, PolicyOptions(seed=FRESH_SEED)).play()
    scores = {each.contender: each.score.mean for each in ranking.standings}
    random, whole, *weakened = (scores[each] for each in contenders)
    found = ((each - random) / (whole - random) for each in weakened)
    return {f"at {skill}": share for skill, share in zip(SKILLS, found, strict=True)}


def timed_training(game: str, out: Path, **settings: Any) -> tuple[Path, float]:
    started = perf_counter()
    (trained,) = train(game, out, seed=1, overwrite=True, **settings).values()
    return trained.model.with_suffix(".tbpolicy"), perf_counter() - started


def run(bench: Bench) -> list[Table]:
    tasks: dict[str, tuple[str, dict[str, Any]]] = {
        "balance, continuous": ("sim:balance", {"steps": 300_000}),
        "CartPole, discrete": (f"sim:{WORLD}?task=CartPole-v1", {"steps": 100_000}),
    }
    if bench.full:
        board = str(bench.godot_project(sample_dir("godot/four_in_a_row")))
        tasks |= {
            "Pendulum, continuous": (f"sim:{WORLD}?task=Pendulum-v1", {"steps": 100_000}),
            "CartPole, recurrent": (
                f"sim:{WORLD}?task=CartPole-v1",
                {"steps": 100_000, "memory": True},
            ),
            "four in a row, by Elo": (board, {"steps": 400_000, "self_play": True}),
        }
    table = Table("The share of the way from random play to the whole policy, by skill")
    for name, (game, settings) in tasks.items():
        out = bench.scratch / "difficulty"
        policy, seconds = timed_training(game, out, **settings)
        row: dict[str, float | str] = {"task": name, **shares(game, policy, 10)}
        _, without = timed_training(game, out, calibrate=False, **settings)
        table.rows.append(row | {"training, s": seconds, "with --no-calibrate, s": without})
    return [table]
