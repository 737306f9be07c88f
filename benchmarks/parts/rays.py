"""Ray sensors beside a node for each ray with JSON over TCP, and beside the bare queries."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.contestants import TIMEOUT
from benchmarks.harness import Bench, Step, Table
from benchmarks.json_link import json_link
from benchmarks.sensor_games import PROJECT, TURN, arguments, median_us, play
from tickbridge.running.launcher.godot import find_godot

AGENTS = 64
BASELINE_TARGET = 3
QUERIES_TARGET = 1.3


def run(bench: Bench) -> list[Table]:
    exchanges = Table(
        f"64 agents of 32 2D rays among 40 bodies. Target: {BASELINE_TARGET} times the baseline."
    )
    queries = Table(f"The same beside the bare queries. Target: {QUERIES_TARGET} of the cheaper.")
    for form, distances_only in (("2 groups", False), ("distances", True)):
        with ExitStack() as stack:
            ours, by_node, by_state = (
                stack.enter_context(play(bench, args))
                for args in (
                    arguments("rays_sensor", distances_only=distances_only),
                    arguments("rays_bare", by_node=True),
                    arguments("rays_bare", by_node=False),
                )
            )
            baseline = stack.enter_context(_nodes_and_json(bench, distances_only))
            np.testing.assert_allclose(baseline(), ours.first["rays"], atol=1e-3)
            steps: list[Step] = [ours.exchange, baseline, ours.read_profile]
            steps += [by_node.read_stopwatch, by_state.read_stopwatch]
            exchange_us, baseline_us, *_ = median_us(bench, steps)
        queries_us = min(by_node.work_us, by_state.work_us)
        exchanges.rows.append(
            {
                "form": form,
                "agent steps/s": AGENTS / exchange_us * 1e6,
                "tickbridge µs": exchange_us,
                "a node a ray, and JSON µs": baseline_us,
                "times baseline": baseline_us / exchange_us,
            }
        )
        queries.rows.append(
            {
                "form": form,
                "sensors µs": ours.work_us,
                "one RayCast2D µs": by_node.work_us,
                "intersect_ray µs": by_state.work_us,
                "sensors / queries": ours.work_us / queries_us,
                "exchange / queries": exchange_us / queries_us,
            }
        )
    return [exchanges, queries]


@contextmanager
def _nodes_and_json(
    bench: Bench, distances_only: bool
) -> Iterator[Callable[[], NDArray[np.float32]]]:
    """Yields one exchange, which returns the observations."""
    project = replace(bench, scratch=bench.scratch / "plain").godot_project(PROJECT, addon=False)
    turns = [[TURN]] * AGENTS

    def exchange() -> NDArray[np.float32]:
        observations = np.array(link.receive()["obs"], np.float32)
        link.send({"action": turns})
        return observations

    def game_arguments(port: int) -> list[str]:
        return ["--", *arguments("rays_json", distances_only=distances_only, port=port)]

    with json_link([str(find_godot()), "--path", project], game_arguments, TIMEOUT) as link:
        yield exchange
