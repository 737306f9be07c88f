"""What coverage adds to a tick, and what it costs to ask for the latest hits.

Set TICKBRIDGE_BENCH_GAME to a project's folder to measure that game too.
"""

import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Table, race
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.driver import Driver
from tickbridge.testing.driver.route import Advance

ROOT = Path(__file__).parents[2]
GAMES = (ROOT / "benchmarks/godot/bullets", ROOT / "samples/godot/platformer")
TICKS = 20  # of one step
PAIRS = 3  # of processes, since two of one game can differ by as much as coverage costs


def run(bench: Bench) -> list[Table]:
    own = os.environ.get("TICKBRIDGE_BENCH_GAME")
    games = [*GAMES, Path(own).resolve()] if own else GAMES
    table = Table("A headless tick, without coverage and with it")
    table.rows = [_cost(bench, bench.godot_project(game)) for game in games]
    return [table]


def _cost(bench: Bench, project: Path) -> dict[str, float | str]:
    with ExitStack() as stack:
        drivers = {
            (counts, pair): stack.enter_context(Driver(RunSpec(str(project), coverage=counts)))
            for pair in range(PAIRS)
            for counts in (False, True)
        }
        steps = {key: partial(each.perform, Advance(ticks=TICKS)) for key, each in drivers.items()}
        timings = race(steps, bench.seconds)
        counted = drivers[True, 0]
        hits = counted.hub.coverage.totals().sum() / counted.tick
        asking = race({"ask": counted.hub.coverage.take_hits}, bench.seconds / 10)["ask"]
    plain, probed = (
        sum(timings[counts, pair].percentile_us(50) for pair in range(PAIRS)) / PAIRS / TICKS
        for counts in (False, True)
    )
    return {
        "game": project.name,
        "probes a tick": float(hits),
        "plain, µs": plain,
        "with coverage, µs": probed,
        "cost, %": 100 * (probed / plain - 1),
        "take_hits, µs": asking.percentile_us(50),
    }
