"""Every engine fills the tables with the same bytes."""

import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from conformance.script import find_difference, play
from tickbridge.bridge.batch import Decider
from tickbridge.bridge.columns import ADDED_ENDED
from unity.programs import RUNTIMES, program

HERE = Path(__file__).parent
# It changes only with the protocol or the script. Plugins elsewhere must then be told.
REFERENCE_DIGEST = "8b0d94287e0e0804"


@pytest.fixture(scope="module")
def reference():
    return play(f"sim:{HERE / 'world.py'}")


def test_the_simulator_fills_the_tables_as_it_always_has(reference):
    not_digested = tuple(f".{column.name}" for column in ADDED_ENDED)
    plain = {
        label: rows.tolist()
        for label, rows in reference.items()
        if label.startswith("exchange")
        and isinstance(rows, np.ndarray)
        and not label.endswith(not_digested)
    }
    assert hashlib.sha256(repr(plain).encode()).hexdigest()[:16] == REFERENCE_DIGEST


def test_godot_conforms(reference, godot_project):
    assert find_difference(reference, play(godot_project(HERE / "godot"))) is None


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_csharp_conforms(reference, runtime):
    assert find_difference(reference, play(program("conformance", runtime))) is None


def test_the_script_reaches_what_it_is_meant_to(reference):
    def column(name):
        return np.concatenate([rows for label, rows in first_part.items() if label.endswith(name)])

    first_part = {label: rows for label, rows in reference.items() if label.startswith("exchange")}

    for behavior in ("walker", "watcher"):
        flags = [column(f"{behavior}.ended.{flag}").tolist() for flag in ("truncated", "gone")]
        assert set(zip(*flags, strict=True)) == {(False, False), (True, False), (False, True)}
        assert len(np.unique(column(f"{behavior}.action_mask"), axis=0)) == 3
    for sensor in ("rays", "distances", "nearest", "counts", "entities", "colour", "grey", "cells"):
        assert len(np.unique(column(f"watcher.obs.{sensor}"), axis=0)) > 10, sensor
    assert column("watcher.obs.counts").max() > 1

    vectors = column("walker.obs.vector")
    assert not vectors[column("walker.first"), :16].any(), "a stack starts as zeros"
    _, resets, levels, _, carried = vectors[:, 16:21].T
    assert (set(resets), set(levels)) == ({0, 1}, {0.5, -2.25})
    assert -1 in carried, "the heuristic's action"
    assert len(set(column("walker.agent_id"))) == 3 + 2 + 70
    failures = ["an unknown command", "too few arguments", "a wrong type", "a command that fails"]
    assert [reference[label] for label in [*failures, "a removed agent"]] == [
        "UnknownCommandError",
        "ArgumentError",
        "ArgumentError",
        "CommandFailedError",
        "HandleError",
    ]


def test_the_second_part_reaches_what_it_is_meant_to(reference):
    later = {label: rows for label, rows in reference.items() if label.startswith("later")}

    def column(name):
        return np.concatenate([rows for label, rows in later.items() if label.endswith(name)])

    deciders = column("walker.decider")
    assert set(deciders) >= {Decider.HEURISTIC, Decider.POLICY}
    assert len(set(column("walker.discrete")[deciders == Decider.POLICY, 1])) == 3
    assert len(set(column("walker.continuous")[deciders == Decider.HEURISTIC, 1])) > 2, "overruled"
    assert (set(column("walker.team")), set(column("walker.group"))) == ({0, 1, -2}, {0, 5})
    assert set(column(".group_reward")) == {0, 0.5, 2, 4, 2 + 4, 8}
    assert [1.5, -2, 3] in column("walker.ended.place").tolist()
    told = "".join(text for text in later.values() if isinstance(text, str))
    assert "total=6.5, ended=True" in told
    assert "'note': Stat(count=1, total=4.0" in told
    assert reference["events"] == repr([("failed", "grüß", (0.5, -3.0))])


@pytest.mark.parametrize(
    ("right", "wrong", "status", "said"),
    [
        ("", "", 0, "conforms"),
        (
            'bottom_up=sensor == "colour"',
            "bottom_up=False",
            1,
            "watcher.obs.colour at [0, 0, 0, 0]",
        ),
        (
            "self.truncate_episode",
            "self.end_episode",
            1,
            "ended.truncated at [0] is False, not True",
        ),
        ('"spawn"', '"make"', 1, "spawn"),
    ],
)
def test_a_plugins_author_is_told_the_first_difference(tmp_path, right, wrong, status, said):
    (tmp_path / "mine.py").write_text((HERE / "world.py").read_text().replace(right, wrong))
    command = [sys.executable, HERE, f"sim:{tmp_path / 'mine.py'}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_the_sign_of_a_zero_is_a_difference():
    assert find_difference({"x": np.float32([0])}, {"x": np.float32([-0.0])}) == (
        "x at [0] is -0.0, not 0.0"
    )
