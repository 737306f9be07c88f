extends TickSensor
## A user's sensor that calls one of the writer's methods.

var shape: PackedInt32Array
var method: String
var arguments: Array


func _sensor_shape() -> PackedInt32Array:
	return shape


func _sensor_write(writer: ObservationWriter) -> void:
	writer.callv(method, arguments)
