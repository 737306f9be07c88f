"""Who decides for a TickAgent, with a hub and with none."""

import json
import subprocess

import numpy as np
import pytest

import tickbridge
from core import policies
from tickbridge import Actions, SensorSpec
from tickbridge.bridge.batch import Decider
from tickbridge.recording import Recording, record, replay


@pytest.fixture(scope="module")
def project(godot_project):
    project = godot_project("tests/agents_godot/game")
    files = {
        "ten": policies.counting(10),
        "one": policies.counting(1),
        "stale": policies.counting(1, (SensorSpec("vector", (3,)),)),
        "damaged": policies.counting(1)[:-9],
        "choosing": policies.choosing(),
    }
    for name, data in files.items():
        (project / f"{name}.tbpolicy").write_bytes(data)
    tickbridge.launch(project, startup_timeout=170).close()
    return project


def play_alone(godot, project, seed):
    command = [godot, "--headless", "--fixed-fps", "60", "--path", project, "--", str(seed)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "SCRIPT ERROR" not in done.stderr, done.stderr
    return json.loads(done.stdout.partition("report ")[2].splitlines()[0]), done.stderr


@pytest.fixture(scope="module")
def alone(godot, project):
    return play_alone(godot, project, 1)


def test_with_no_hub_the_policy_plays_then_the_heuristic_then_nobody(alone):
    report, _ = alone
    assert report["Bot"]["acted"] == [10, 20, 30] * 10
    assert report["Swapped"]["acted"][:5] == [10, 20, 1, 2, 3]
    assert max(report["Person"]["acted"]) < 0
    assert (report["Tester"]["acted"], report["Tester"]["episodes"]) == ([], 0)


def test_a_policy_that_cannot_play_is_named_and_the_heuristic_takes_over(alone):
    report, errors = alone
    changed = "sensor 'vector' had shape [3] and now has [4]"
    assert "/Stale: its policy does not fit." in errors
    assert changed in errors
    assert "Damaged: its policy res://damaged.tbpolicy cannot run." in errors
    assert max(report["Stale"]["acted"] + report["Damaged"]["acted"]) < 0
    assert changed in report["Stale"]["misfit"]
    assert [name for name, agent in report.items() if agent["misfit"]] == ["Damaged", "Stale"]


def test_sampling_follows_the_games_seed(alone, godot, project):
    report, _ = alone
    assert report["Sure"]["chosen"] == [2] * 30
    assert report["Sampler"]["chosen"] != report["Twin"]["chosen"]
    for seed, same in ((1, True), (2, False)):
        again, _ = play_alone(godot, project, seed)
        assert (again["Sampler"]["chosen"] == report["Sampler"]["chosen"]) == same
        assert (again["Clumsy"]["acted"] == report["Clumsy"]["acted"]) == same


def test_skill_changes_in_play_and_leaves_the_policys_memory_alone(alone):
    acted = alone[0]["Weak"]["acted"]
    assert all(action < 10 * count - 1 for count, action in enumerate(acted[:20], 1))
    assert acted[20:] == list(range(210, 301, 10))


def test_what_a_person_and_a_policy_chose_is_recorded_and_replays(project, tmp_path):
    with tickbridge.launch(project) as hub, record(hub, tmp_path / "run"):
        for _ in range(8):
            place = hub.receive(60)["probe"].place.copy()
            hub.send({"probe": Actions(game=True)})
    np.testing.assert_equal(place, [[3, 4, np.nan]] * 3)
    arrays = Recording(tmp_path / "run").arrays("probe")
    deciders, actions = arrays["decider"].reshape(8, 3), arrays["continuous"].reshape(8, 3)
    assert deciders[:-1].tolist() == [[Decider.POLICY, Decider.HEURISTIC, Decider.NOBODY]] * 7
    assert actions[:4, 0].tolist() == [10, 20, 30, 10]
    assert actions[:-1, 1].tolist() == arrays["obs/vector"].reshape(8, 3, 4)[1:, 1, 0].tolist()
    assert replay(tmp_path / "run", project) is None
