"""The cost of an agent, which should not grow with their number."""

from contextlib import ExitStack

from benchmarks import contestants
from benchmarks.harness import Bench, Table, race

SIZES = (1024, 4096, 10240)


def run(bench: Bench) -> list[Table]:
    with ExitStack() as stack:
        steps = {agents: stack.enter_context(contestants.bridge(bench, agents)) for agents in SIZES}
        timings = race(steps, bench.seconds)
    costs = {agents: timing.seconds / agents * 1e6 for agents, timing in timings.items()}
    table = Table("Cost of one agent step, inference included")
    for agents, cost in costs.items():
        table.rows.append({"agents": agents, "µs": cost, "relative": cost / costs[SIZES[0]]})
    return [table]
