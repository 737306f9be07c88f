extends Node
## Prints what standalone writers hold, as one line of JSON.


func _ready() -> void:
	var results := {
		"typed": _typed(), "untyped": _untyped(), "placed": _placed(), "bytes": _bytes()
	}
	print("writers ", JSON.stringify(results))


func _typed() -> Array:
	var writer := ObservationWriter.new()
	writer.allocate_floats(PackedInt32Array([20]), -1337.0)
	writer.add_float(0.5)
	writer.add_int(-3)
	writer.add_bool(true)
	writer.add_vector2(Vector2(1, 2))
	writer.add_vector3(Vector3(3, 4, 5))
	writer.add_quaternion(Quaternion(6, 7, 8, 9))
	writer.add_one_hot(1, 3)
	writer.add_one_hot(1 << 32, 1)
	writer.add_floats(PackedFloat32Array([10]))
	writer.add_floats(PackedFloat32Array())
	writer.add_bytes(PackedByteArray([255]))
	return Array(writer.get_values())


func _untyped() -> Array:
	var writer: Variant = ObservationWriter.new()
	writer.allocate_floats([5], 0)
	writer.add_float(2)
	writer.add_vector2(Vector2i(3, 4))
	writer.add_floats([5, 6.5, 7])
	return [Array(writer.get_values()), writer.get_count()]


func _placed() -> Array:
	var writer := ObservationWriter.new()
	writer.allocate_floats([2, 2, 2], -1.0)
	writer.set_at(1, 5.0)
	writer.add_float(6.0)
	writer.set_cell(1, 1, 0, 7.0)
	writer.set_cell(0, 2, 0, 9.0)
	writer.set_cell(-1, 0, 0, 9.0)
	writer.set_at(-1, 9.0)
	return [Array(writer.get_values()), writer.get_stray_count()]


func _bytes() -> Array:
	var writer := ObservationWriter.new()
	writer.allocate_bytes([4], 51)
	writer.add_floats([2.0, -1.0])
	writer.add_bytes([102])
	return Array(writer.get_values())
