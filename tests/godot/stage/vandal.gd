extends "echo.gd"
## Spoils the arrays that it is given, without keeping them.


func _act(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	continuous.clear()
	discrete.append(9)
