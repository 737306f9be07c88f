"""The planted bugs that `explore` finds in small games of four genres, beside random input."""

import re
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import GODOT_PROJECTS, Bench, Table
from benchmarks.random_input import RandomInput
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.runner import explore
from tickbridge.testing.explore.settings import DEFAULT_TICKS, ExploreSettings

# With the keys that each reads, for random input. `explore` is told nothing.
GAMES = {
    "duel": (),
    "towers": (),
    "crates": ("Left", "Right", "Up", "Down", "Z", "R"),
    "tavern": (),
}
QUICK_TICKS = 40_000

_PLANTED = re.compile(r'Planted: [^"\n]*')


class Score(NamedTuple):
    """`others` are findings of bugs that were not planted."""

    bugs: int
    lines: float  # per cent
    others: int


def run(bench: Bench) -> list[Table]:
    seeds, ticks = (range(3), DEFAULT_TICKS) if bench.full else (range(1), QUICK_TICKS)
    table = Table(f"After {ticks:,} ticks: the median of {len(seeds)} seeds")
    for name, keys in GAMES.items():
        project = bench.godot_project(GODOT_PROJECTS / "explore" / name)
        ours = [_explore(project, seed, ticks, bench.scratch / f"{name}-{seed}") for seed in seeds]
        chance = [_play_at_random(project, seed, ticks, keys) for seed in seeds]
        table.rows.append(
            {
                "game": name,
                "planted": len(_PLANTED.findall((project / "main.gd").read_text("utf-8"))),
                "explore finds": median(score.bugs for score in ours),
                "random finds": median(score.bugs for score in chance),
                "explore's lines, %": median(score.lines for score in ours),
                "random's lines, %": median(score.lines for score in chance),
                "other findings, in all": sum(score.others for score in ours),
            }
        )
    return [table]


def _explore(project: Path, seed: int, ticks: int, out: Path) -> Score:
    result = explore(RunSpec(str(project), seed=seed), ExploreSettings(ticks=ticks), out)
    assert result.coverage is not None
    hit, lines = result.coverage.totals["lines"]
    found = {bug for each in result.findings for bug in _PLANTED.findall(each.message)}
    others = [
        each for each in result.findings + result.unconfirmed if "Planted" not in each.message
    ]
    return Score(len(found), 100 * hit / lines, len(others))


def _play_at_random(project: Path, seed: int, ticks: int, keys: tuple[str, ...]) -> Score:
    tester = RandomInput(keys, seed)
    tester.play(RunSpec(str(project), seed=seed, coverage=True), ticks)
    hit, lines = tester.tracefile.totals["lines"]
    found = {error for error in tester.errors if _PLANTED.search(error)}
    return Score(len(found), 100 * hit / lines, len(tester.errors - found))
