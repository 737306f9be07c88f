extends TickAgent
## Observes the actions that it was given last, from the very arrays that it was given.

var _continuous := PackedFloat32Array([0, 0])
var _discrete := PackedInt32Array([0, 0])


func _init() -> void:
	behavior = "echo"
	vector_size = 4
	continuous_actions = 2
	discrete_branches = [3, 4]


func _observe(writer: ObservationWriter) -> void:
	writer.add_floats(_continuous)
	for choice: int in _discrete:
		writer.add_int(choice)


func _mask_actions() -> void:
	forbid_action(1, _discrete[1])


func _heuristic(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	continuous[1] += 0.25
	discrete[0] += 2


func _act(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	_continuous = continuous
	_discrete = discrete


func say() -> void:
	print("echo ", _continuous[0], " ", _continuous[1], " ", _discrete[0], " ", _discrete[1])
