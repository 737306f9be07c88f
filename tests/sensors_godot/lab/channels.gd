extends TickSensor
## A user's sensor. Each value is its flat index, plus 100 for each frame written so far.

var shape: PackedInt32Array
## How many more values than its size it writes.
var surplus := 0
var _frames := 0


func _sensor_shape() -> PackedInt32Array:
	return shape


func _sensor_write(writer: ObservationWriter) -> void:
	_frames += 1
	var size := 1
	for side: int in shape:
		size *= side
	for index: int in size + surplus:
		writer.add_float(_frames * 100 + index)
