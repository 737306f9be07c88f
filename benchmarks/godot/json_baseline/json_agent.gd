extends Node
## Does the same work as agents/bench_agent.gd, in the style of Godot RL Agents' controllers.

const SIZE: int = 64

var reward: float = 0.0
var done: bool = false

var _state: PackedFloat32Array = []


func _init() -> void:
	for index: int in SIZE:
		_state.append(randf_range(-1.0, 1.0))


func get_obs() -> Dictionary:
	return {"obs": _state}


func set_action(action: Dictionary) -> void:
	var move: Array = action["move"]
	_state[0] = move[0]
	_state[1] = move[1]
	reward += 0.1
