"""Ray sensors beside a node for each ray with JSON over TCP, and beside the bare queries."""

import json
import os
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.contestants import TIMEOUT
from benchmarks.harness import Bench, Step, Table
from benchmarks.sensor_games import PROJECT, TURN, arguments, median_us, play
from tickbridge.launcher.godot import find_godot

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
        message = json.loads(reader.read(int.from_bytes(reader.read(4), "little")))
        observations = np.array(message["obs"], np.float32)
        answer = json.dumps({"action": turns}).encode()
        connection.sendall(len(answer).to_bytes(4, "little") + answer)
        return observations

    with ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(TIMEOUT)
        args = arguments("rays_json", distances_only=distances_only, port=server.getsockname()[1])
        command = [str(find_godot()), "--headless", "--fixed-fps", "60", "--path", str(project)]
        # The launcher spares its games the search for gamepads too.
        environment = os.environ | {"SDL_AUTO_UPDATE_JOYSTICKS": "0"}
        engine = subprocess.Popen(
            [*command, "--", *args], env=environment, stdout=subprocess.DEVNULL
        )
        stack.enter_context(engine)
        stack.callback(engine.kill)
        connection = stack.enter_context(server.accept()[0])
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reader = stack.enter_context(connection.makefile("rb"))
        stack.callback(engine.kill)  # Before the connection closes under it.
        yield exchange
