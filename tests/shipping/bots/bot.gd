extends TickAgent

signal acted(action: float)


func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	acted.emit(continuous[0])
