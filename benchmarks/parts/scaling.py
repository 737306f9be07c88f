"""The cost of an agent, which should not grow with their number."""

from contextlib import ExitStack
from statistics import fmean

from benchmarks import contestants
from benchmarks.harness import Bench, Step, Table, race
from benchmarks.models import BoundModel

SIZES = (1024, 10240)


def run(bench: Bench) -> list[Table]:
    methods: dict[int, list[float]] = {agents: [] for agents in SIZES}
    steps: dict[tuple[str, int], Step] = {}
    with ExitStack() as stack:
        for agents in SIZES:
            probe = contestants.methods_alone(bench, agents, methods[agents])
            steps["methods", agents] = stack.enter_context(probe)
            steps["inference", agents] = BoundModel(contestants.model(bench), agents).run
            steps["tickbridge", agents] = stack.enter_context(contestants.bridge(bench, agents))
        timings = race(steps, bench.seconds)

    table = Table("Cost of one agent step. The floor's own grows as agents outgrow the caches.")
    costs = {agents: timings["tickbridge", agents].seconds / agents * 1e6 for agents in SIZES}
    for agents, cost in costs.items():
        floor = (fmean(methods[agents]) + timings["inference", agents].seconds) / agents * 1e6
        relative = cost / costs[SIZES[0]]
        table.rows.append({"agents": agents, "µs": cost, "relative": relative, "floor µs": floor})
    return [table]
