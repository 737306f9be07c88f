extends AIController2D
## Observes its last action and the clock, and earns 1 a tick. Its keys are not alphabetical.

@export var control_mode := 0
@export var policy_name := "echo"

var _last: Array = [0, 0, 0, 0, 0]
var _announced := ""


func _physics_process(delta: float) -> void:
	super(delta)
	reward += 1.0
	var state := (
		"%s is %s with %s" % [name, heuristic, _last.map(func(x: float) -> float: return x)]
	)
	if state != _announced:
		_announced = state
		print(state)


func get_obs() -> Dictionary:
	return {
		"last": _last,
		"clock": [Engine.get_physics_frames(), Engine.physics_ticks_per_second, Engine.time_scale],
		"flags": [true, false, heuristic == "model"],
		"gear": 2,
	}


func get_obs_space() -> Dictionary:
	return {
		"last": {"space": "box", "size": [5]},
		"clock": {"space": "box", "size": [3]},
		"flags": {"space": "box", "size": [3]},
		"gear": {"space": "discrete", "size": 4},
	}


func get_action_space() -> Dictionary:
	return {
		"turn": {"action_type": "discrete", "size": 3},
		"push": {"action_type": "continuous", "size": 2},
		"jump": {"action_type": "discrete", "size": 2},
		"aim": {"action_type": "continuous", "size": 1},
	}


func set_action(action: Dictionary) -> void:
	_last = [action["turn"]] + action["push"] + [action["jump"]] + action["aim"]
