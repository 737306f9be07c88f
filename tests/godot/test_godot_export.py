"""Games exported with the release template."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import tickbridge
from godot.stage_tools import node, probe, watch
from tickbridge.running.launcher.godot_project import Project

SAMPLES = [
    path
    for path in sorted((Path(__file__).parents[2] / "samples/godot").glob("*/project.godot"))
    if path.parent.name != "garden"  # It is played with the mouse, so an agent has no actions.
]


@pytest.fixture(scope="module")
def exported(export, stage):
    return export(stage)


@pytest.mark.parametrize("sample", [path.parent for path in SAMPLES], ids=lambda path: path.name)
def test_an_exported_sample_plays_as_its_project_does(export, godot_project, sample):
    # One that has no agent of its own gets the one that presses its keys.
    parameters = {"tickbridge.input_agent": not Project(sample).scenes_with_agents()}

    def play(game):
        with tickbridge.launch(game, seed=3, parameters=parameters) as hub:
            seen = []
            for _ in range(20):
                batches = hub.receive(timeout=60)
                seen += [obs.tolist() for batch in batches.values() for obs in batch.obs.values()]
                hub.send({name: tickbridge.Actions(game=True) for name in batches})
            return dict(hub.behaviors), seen

    project = godot_project(sample)
    behaviors, seen = play(project)
    assert all(spec.continuous_actions or spec.discrete_branches for spec in behaviors.values())
    assert play(export(project, embed=True)) == (behaviors, seen)


def test_serve_plays_an_export_in_a_clean_folder_with_no_godot(export, godot_project):
    project = godot_project("samples/godot/balance")
    game = export(project, embed=True)
    assert {path.name for path in game.parent.iterdir()} == {game.name, "libtickbridge_godot.so"}
    command = [sys.executable, "-m", "tickbridge", "serve", "--launch", game.name, "--json"]
    command += ["--policy", project / "balance.onnx", "--deterministic", "--episodes", "16"]
    environment = os.environ | {"GODOT": "", "PATH": ""}
    output = subprocess.check_output(command, cwd=game.parent, env=environment)
    assert json.loads(output)["behaviors"]["balance"]["mean_return"] >= 70


def test_an_export_plays_at_its_own_pace_and_ignores_a_waiting_hub(exported, press_play):
    state = 'bridge.is_hub_connected(), node("A").actions, engine.physics_ticks_per_second'
    cues = {
        "A.heuristic@3": 'print("by its heuristic")',
        10: [f"print([{state}, engine.time_scale, engine.max_fps])", "get_tree().quit()"],
    }
    with tickbridge.listen():
        game = press_play([probe("A")], cues, flags=(), executable=exported)
        output, _ = game.communicate(timeout=60)
    assert game.returncode == 0
    assert "by its heuristic" in output
    assert "[false, 11, 49, 1.0, 5]" in output
    assert "ERROR" not in output
    assert "WARNING" not in output


def test_an_export_attaches_when_it_is_given_a_channel(exported, press_play, monkeypatch):
    monkeypatch.setenv("TICKBRIDGE_CHANNEL", "release")
    with tickbridge.listen("release", mode="lockstep") as hub:
        press_play([probe("A")], executable=exported)
        assert watch(hub, until=3)["A"].ticks == [0, 1, 2, 3]


def test_a_launched_export_keeps_its_time_step_at_one_tick_a_frame(exported, launch):
    lead = 'bridge.report_stat("lead", engine.get_process_frames() - tick)'
    rate = 'bridge.report_stat("rate", round(1 / get_physics_process_delta_time()))'
    hub = launch([probe("A")], {"A.act": [lead, rate]}, game=exported)
    watch(hub, until=200)
    assert hub.stats["lead"].least == hub.stats["lead"].greatest
    assert hub.stats["rate"].least == hub.stats["rate"].greatest == 49


def test_an_export_checks_the_arguments_of_commands(exported, launch):
    hub = launch([node("console", "Console")], game=exported)
    assert hub.call("place", [1, 2.5, 3], [4, 5]) == [[1, 2.5, 3], [4, 5], "none", 1]
    for wrong in [["double"], ["double", "four"], ["place", [1, 2], [4, 5]], ["free_node", None]]:
        with pytest.raises(tickbridge.ArgumentError):
            hub.call(*wrong)
