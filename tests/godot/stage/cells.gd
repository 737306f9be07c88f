extends TickSensor
## A 2 x 3 x 2 grid in which one cell holds the tick, plus 1.


func _sensor_shape() -> PackedInt32Array:
	return [2, 3, 2]


func _sensor_write(writer: ObservationWriter) -> void:
	writer.set_cell(1, 2, 0, Stage.tick + 1)
	Stage.cue("%s.write" % name)
