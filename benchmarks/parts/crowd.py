"""What each frame of a period costs, when a crowd of bots decides together or is spread."""

import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks import contestants
from benchmarks.exporting import export_release
from benchmarks.harness import GODOT_PROJECTS, Bench, Table
from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.export import export_policy

AGENTS, PERIOD = 500, 4
SPEC = BehaviorSpec("agent", (SensorSpec("vector", (64,), kind="rays"),), continuous_actions=2)
OFFSETS = {"together": 0, "spread": -1}
WARM_UP = 5 * PERIOD  # frames
TARGET = 1.3


def run(bench: Bench) -> list[Table]:
    project = bench.godot_project(GODOT_PROJECTS / "crowd")
    policy = bench.scratch / "crowd.tbpolicy"
    policy.write_bytes(export_policy(contestants.model(bench), SPEC))
    godot, release = contestants.godot(), contestants.can_export()
    command: list[str | Path]
    if release:
        command = [export_release(godot, project, bench.scratch / "crowd-release")]
    else:
        subprocess.run([godot, "--headless", "--path", project, "--import"], check=True)
        command = [godot, "--path", project]
    build = "a release export" if release else "the editor binary"
    table = Table(f"{AGENTS} bots with 16 rays and a period of {PERIOD}, in {build}")
    frames = WARM_UP + int(bench.seconds * 200) * PERIOD
    for name, offset in OFFSETS.items():
        arguments = map(str, (policy, AGENTS, PERIOD, offset, frames))
        output = subprocess.check_output(
            [*command, "--headless", "--fixed-fps", "60", "--", *arguments], text=True
        )
        ms = np.array(json.loads(output.splitlines()[-1]))[WARM_UP:] / 1000
        # The median of each place in the period leaves out the machine's own hiccups.
        by_place = np.median(ms.reshape(-1, PERIOD), axis=0)
        table.rows.append(
            {
                "decisions": name,
                "mean frame ms": float(by_place.mean()),
                "worst frame ms": float(by_place.max()),
                "worst / mean": float(by_place.max() / by_place.mean()),
                "target": TARGET,
                "p99 ms": float(np.percentile(ms, 99)),
            }
        )
    return [table]
