extends TickAgent
## Turns the node above it by its action.


func _init() -> void:
	behavior = "bench"
	continuous_actions = 1


func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	var body: Node = get_parent()
	if body is Node2D:
		(body as Node2D).rotate(continuous[0])
	else:
		(body as Node3D).rotate_y(continuous[0])
