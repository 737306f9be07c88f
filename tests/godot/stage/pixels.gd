extends Node3D
## A sensor that does not extend TickSensor. It shows [group size, place in the group, episodes].

var _values := PackedByteArray([0, 0, 0])


func _sensor_shape() -> PackedInt32Array:
	return [1, 1, 3]


func _sensor_kind() -> TickSensor.Kind:
	return TickSensor.Kind.IMAGE


func _sensor_dtype() -> TickSensor.Dtype:
	return TickSensor.Dtype.UINT8


func _sensor_begin_episode() -> void:
	_values[2] += 1


func _sensor_prepare(sensors: Array) -> void:
	for place: int in sensors.size():
		sensors[place].show_place(sensors.size(), place)
	Stage.cue("prepare")


func _sensor_write(writer: ObservationWriter) -> void:
	writer.add_bytes(_values)


func show_place(group_size: int, place: int) -> void:
	_values[0] = group_size
	_values[1] = place
