"""What a Godot game may see and do while it is trained."""

import os

import pytest

from tickbridge.running.install import install

SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://agent.gd" id="1"]
[node name="Agent" type="Node"]
script = ExtResource("1")
vector_size = 1
continuous_actions = 1
max_steps = 4
"""
AGENT = """extends TickAgent
var gold := FileAccess.get_file_as_string("user://gold").to_float()
var status := OS.execute("true", [])

func _observe(writer: ObservationWriter) -> void:
	writer.add_float(0.0)

func _act(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	report_stat("gold", gold)
	report_stat("ran", float(status == 0))
	FileAccess.open("user://gold", FileAccess.WRITE).store_string("0")
"""


@pytest.mark.skipif(os.name == "nt", reason="the game runs the program `true`")
@pytest.mark.usefixtures("godot")
def test_a_resume_keeps_the_saves_of_the_settings_but_not_what_they_allow(
    train, logged, tmp_path, capsys
):
    files = {
        "game/project.godot": 'config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n',
        "game/main.tscn": SCENE,
        "game/agent.gd": AGENT,
        "saves/gold": "30",
        "settings.toml": 'saves = "saves"\nallow = "programs"\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    game = str(tmp_path / "game")
    install(game)

    assert train(game, 20, "--config", tmp_path / "settings.toml") == 0
    assert "Stopped" not in capsys.readouterr().out
    assert logged("stats/ran")[-1] == 1
    assert train(game, 40, "--resume") == 0
    assert "Stopped: the game tried to start a program" in capsys.readouterr().out
    assert logged("stats/ran")[-1] == 0
    assert set(logged("stats/gold")) == {30}
    assert (tmp_path / "saves/gold").read_text() == "30"
