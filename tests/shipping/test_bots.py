"""A shipped bot is right, or the editor, the export and the game say why it is not."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tickbridge
from benchmarks.exporting import export, linux_options
from policy.support import graph
from tickbridge.export import export_policy
from tickbridge.running.install import install

pytestmark = pytest.mark.timeout(600)

PLAYS = "actions [0.5] by tick [30, 30, 30, 30]\nby path true\ndecisions 3\ntimed true"
SELECTED = {"export_filter": "scenes", "export_files": ["res://main.tscn"]}


def run(*command, flags=()):
    command = [*command, "--headless", "--fixed-fps", "60", "--", *flags]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=170)
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def game(godot, tmp_path_factory):
    """Its policy always acts 0.5, and remembers the scene as it is."""
    project = shutil.copytree(
        Path(__file__).with_name("bots"), tmp_path_factory.mktemp("bots") / "game"
    )
    for name in ("bot", "spare"):
        (project / f"{name}.tbpolicy").touch()
    scene = (project / "main.tscn").read_text()
    (project / "main.tscn").write_text(scene.replace('policy = ExtResource("4")\n', ""))
    install(project)
    with tickbridge.launch(project) as hub:
        hub.receive(120)
        spec = hub.behaviors["bot"]
    (project / "main.tscn").write_text(scene)
    text = "(float[B, 21] Rays) => (float[B, 1] y) { zero = MatMul(Rays, w) y = Add(zero, half) }"
    model = graph(text, w=np.zeros((21, 1), np.float32), half=[0.5])
    for name in ("bot", "spare"):
        (project / f"{name}.tbpolicy").write_bytes(export_policy(model, spec))
    return project


@pytest.fixture
def changed(game):
    scene = game / "main.tscn"
    before = scene.read_text()
    after = before.replace("length = 150.0", "length = 62.5\nrotation = 1.5707964")
    scene.write_text(after.replace("decision_period = 4", "decision_period = 2"))
    yield game
    scene.write_text(before)


def export_with(godot, game, folder, preset):
    return export(godot, game, "Linux", folder / "game", linux_options(godot), preset=preset)


@pytest.mark.parametrize("preset", [SELECTED, {"include_filter": "addons/*"}], ids=str)
def test_an_ordinary_preset_ships_a_crowd_that_plays(godot, linux_template, game, preset, tmp_path):
    settings = (game / "project.godot").read_text()
    assert "tickbridge" not in export_with(godot, game, tmp_path, preset)
    output = run(tmp_path / "game")
    assert PLAYS in output
    assert "ERROR" not in output
    assert "WARNING" not in output
    assert (game / "project.godot").read_text() == settings
    pack = (tmp_path / "game.pck").read_bytes()
    assert b"addons/tickbridge/tick_agent.gdc" in pack
    assert b"addons/tickbridge/plugin.gdc" not in pack
    assert not re.search(rb"tickbridge/editor/[\w/]+\.(gdc|gd\.remap|svg\.import)", pack)


def test_an_export_that_would_have_no_bot_fails(godot, linux_template, game, tmp_path):
    with pytest.raises(RuntimeError, match=r"could not play\. The preset leaves out res://addons/"):
        export_with(godot, game, tmp_path, {"exclude_filter": "addons/*"})


def test_the_export_and_the_game_name_changed_settings(godot, linux_template, changed, tmp_path):
    exported = export_with(godot, changed, tmp_path, {})
    played = run(tmp_path / "game")
    for output in (exported, played):
        assert output.count("The game has changed since the policy was trained") == 1
        assert "decision_period was 4 and is now 2" in output
        assert "Rays.length was 150 and is now 62.5" in output
        assert "Rays.rotation_degrees was 0 and is now 90" in output
    assert "actions [0.5]" in played


def test_a_misspelt_name_is_an_error_and_one_that_may_come_later_is_none(godot, game):
    wrong = {
        "action=og": "no action 'og'. The game's are",
        "signal=Bot:actde": "Bot has no signal 'actde'. Did you mean 'acted'?",
        "signal=Bot:timeout": "Bot has no signal 'timeout'",
        "signal=Gaet:body_entered": "is called 'Gaet'. Did you mean 'Gate'?",
        "signal=walls:body_enterd": "walls has no signal 'body_enterd'",
        "signal=acted": "Write NODE:signal",
        "group=wals": "'wals', which nothing in the project is in. Did you mean 'walls'?",
        "group=Area2D": "write 'class:Area2D'",
    }
    right = ["Bot:acted", "Gate:body_entered", "walls:area_exited", "Timer:timeout", "Ga*:acted"]
    flags = [*wrong, *(f"signal={source}" for source in right), "group=walls", "action=go"]
    output = run(godot, "--path", game, flags=flags)
    errors = re.findall("^(?:SCRIPT )?ERROR: .*", output, re.MULTILINE)
    assert len(errors) == len(wrong), output
    for error, expected in zip(errors, wrong.values(), strict=True):
        assert expected in error
