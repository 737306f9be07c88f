"""Scenes that hold `tickbridge_team` and the like, as an earlier addon saved them, open whole."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tickbridge.running.install import install

POLICY = Path(__file__).parents[2] / "samples/godot/balance/balance.tbpolicy"
PROJECT = """config_version=5
[application]
run/main_scene="res://main.tscn"
[autoload]
Saver="*res://saver.gd"
"""
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://agent.gd" id="1"]
[ext_resource type="Resource" path="res://balance.tbpolicy" id="2"]
[node name="Main" type="Node"]
[node name="Agent" type="Node" parent="." node_paths=PackedStringArray("tickbridge_place_node")]
script = ExtResource("1")
tickbridge_policy = ExtResource("2")
tickbridge_deterministic = true
tickbridge_team = 7
tickbridge_group = 3
tickbridge_needs_hub = true
tickbridge_place_node = NodePath("../Body")
[node name="Body" type="Node2D" parent="."]
"""
AGENT = """extends TickAgent
func _ready() -> void:
	prints("has", policy.resource_path, deterministic, team, group, needs_hub, place_node.name)
	get_tree().quit()
"""
# Saves one copy as an export or another plugin would, and the scene itself as a person would.
SAVER = """@tool
extends Node
func _ready() -> void:
	if not Engine.is_editor_hint():
		return
	var editor: Object = Engine.get_singleton(&"EditorInterface")
	await get_tree().process_frame
	while editor.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	var root: Node = load("res://main.tscn").instantiate(PackedScene.GEN_EDIT_STATE_MAIN)
	var copy := PackedScene.new()
	copy.pack(root)
	root.free()
	ResourceSaver.save(copy, "res://copy.scn")
	while editor.get_edited_scene_root() == null:
		editor.open_scene_from_path("res://main.tscn")
		await get_tree().process_frame
	await get_tree().process_frame
	editor.save_scene_as("res://main.tscn", false)
	get_tree().quit()
"""


@pytest.fixture
def run(godot, tmp_path):
    files = {"project.godot": PROJECT, "main.tscn": SCENE, "agent.gd": AGENT, "saver.gd": SAVER}
    for name, text in (files | {"old.tscn": SCENE}).items():
        (tmp_path / name).write_text(text)
    shutil.copy(POLICY, tmp_path)
    install(tmp_path)
    command = [godot, "--headless", "--path", tmp_path]
    return lambda argument: subprocess.run(
        [*command, argument], capture_output=True, text=True, check=True, timeout=170
    )


def test_the_game_gets_the_values_and_the_editor_moves_them_to_the_exports(run, tmp_path):
    assert "SCRIPT ERROR" not in run("--editor").stderr
    assert "tickbridge_" not in (tmp_path / "main.tscn").read_text()
    for scene in ("old.tscn", "copy.scn", "main.tscn"):
        assert "has res://balance.tbpolicy true 7 3 true Body" in run(scene).stdout, scene


def test_a_scene_that_is_saved_before_the_upgrade_step_keeps_both_values(run, tmp_path):
    (tmp_path / "agent.gd").write_text("extends TickAgent\n@export var team := 0\n")
    (tmp_path / "main.tscn").write_text(SCENE.replace("_team = 7\n", "_team = 7\nteam = 2\n"))
    assert '"team" already exists' in run("--editor").stderr
    saved = (tmp_path / "main.tscn").read_text()
    assert "uid://" in saved  # The editor has written it.
    assert {"tickbridge_team = 7", "team = 2"} <= {*saved.splitlines()}


def test_install_gives_the_upgrade_step_once_where_members_had_the_prefix(tmp_path):
    (tmp_path / "project.godot").write_text("config_version=5\n")
    (install(tmp_path).plugin_dir / "tick_agent.gd").write_text(
        "@export var tickbridge_team: int = 0\n@export var group: int = 0\n"
        "var _tickbridge_link\nfunc tickbridge_report_stat():\n\tpass\n"
    )
    team, report_stat = install(tmp_path).warnings
    assert "`tickbridge_team` is now `team`" in team
    assert "`tickbridge_report_stat` is now `report_stat`" in report_stat
    assert install(tmp_path).warnings == ()
