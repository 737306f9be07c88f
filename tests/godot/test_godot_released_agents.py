"""An agent that was written for the first release plays on, whatever names it gave its members."""

import shutil
from pathlib import Path

import numpy as np

import tickbridge
from tickbridge.bridge.batch import Decider
from tickbridge.running.install import install

POLICY = Path(__file__).parents[2] / "samples/godot/balance/balance.tbpolicy"
PROJECT = 'config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n'
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://old.gd" id="1"]
[node name="Old" type="Node"]
script = ExtResource("1")
team = "red"
"""
AGENT = """extends TickAgent
@export var team := ""
var group := [1, 2]
var policy := "mine"
var deterministic := 4
var needs_hub := 5
var place_node := 6

func _init() -> void:
	vector_size = 8
	continuous_actions = 2
	tickbridge_team = 7
	tickbridge_policy = load("res://balance.tbpolicy")

func _ready() -> void:
	# The addon's other scripts that use these members must parse too.
	for script: String in ["tick_input_agent", "input/exploring_agent", "godot_rl/driver"]:
		assert(load("res://addons/tickbridge/%s.gd" % script).can_instantiate())

func report_stat() -> int:
	return 3

func add_group_reward() -> void:
	pass

func _observe(writer: ObservationWriter) -> void:
	var own := [team.length(), group[1], policy.length(), deterministic, needs_hub, place_node]
	writer.add_floats(PackedFloat32Array(own + [report_stat(), 0]))
"""


def test_tick_agent_gives_way_to_the_names_that_a_game_had_first(godot, tmp_path):
    for name, text in {"project.godot": PROJECT, "main.tscn": SCENE, "old.gd": AGENT}.items():
        (tmp_path / name).write_text(text)
    shutil.copy(POLICY, tmp_path)
    warnings = install(tmp_path).warnings
    assert len(warnings) == 8
    assert "`team`, so in this game TickAgent's own is `tickbridge_team`" in warnings[-1]
    assert install(tmp_path).changed == ()

    with tickbridge.launch(tmp_path, startup_timeout=170) as hub:
        batch = hub.receive(60)["agent"]
        np.testing.assert_array_equal(batch.obs["vector"], [[3, 2, 4, 4, 5, 6, 3, 0]])
        assert batch.team.tolist() == [7]
        hub.send({"agent": tickbridge.Actions(game=True)})
        hub.receive(60)
        assert hub.decisions[0].decider.tolist() == [Decider.POLICY]
    assert "ERROR" not in hub.output()


def test_a_name_that_scenes_may_hold_never_changes(tmp_path):
    (tmp_path / "project.godot").write_text(PROJECT)
    (tmp_path / "a.gd").write_text("extends TickAgent\nvar team := 1\n")
    agent = install(tmp_path).plugin_dir / "tick_agent.gd"
    fitted = agent.read_text()
    assert "var tickbridge_team" in fitted

    (tmp_path / "a.gd").write_text("extends TickAgent\nvar group := 1\n")
    (warning,) = install(tmp_path).warnings
    assert "`group`, which TickAgent has itself" in warning
    assert agent.read_text() == fitted
