extends RefCounted
## Has methods that are named like Godot's.

var shuffles := 0


func randomize() -> int:
	shuffles += 1
	return shuffles


func get_mouse_position() -> Vector3:
	return Vector3.UP
