class_name AIController2D
extends Node2D
## A stand-in for the controller of Godot RL Agents, as its oldest copies have it: without
## `control_mode`, `policy_name` or `get_info`. The game's controllers add those that they use.

@export var reset_after := 1000

var heuristic := "human"
var reward := 0.0
var done := false
var needs_reset := false
var n_steps := 0


func _init() -> void:
	ready.connect(add_to_group.bind(&"AGENT"))


func _physics_process(_delta: float) -> void:
	n_steps += 1
	needs_reset = needs_reset or n_steps > reset_after


func get_obs() -> Dictionary:
	return {"obs": [n_steps]}


func get_obs_space() -> Dictionary:
	return {"obs": {"space": "box", "size": [len(get_obs()["obs"])]}}


func get_action_space() -> Dictionary:
	return {"move": {"action_type": "continuous", "size": 1}}


func set_action(_action: Dictionary) -> void:
	pass


func get_reward() -> Variant:
	return reward


func zero_reward() -> void:
	reward = 0.0


func get_done() -> bool:
	return done


func set_done_false() -> void:
	done = false


func set_heuristic(text: String) -> void:
	heuristic = text


func reset() -> void:
	needs_reset = false
	n_steps = 0
