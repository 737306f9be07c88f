extends TickSensor

var kind: Kind
var dtype: Dtype = Dtype.FLOAT32
var shape: PackedInt32Array


func _sensor_shape() -> PackedInt32Array:
	return shape


func _sensor_write(writer: ObservationWriter) -> void:
	get_parent().write(name, writer)


func _sensor_kind() -> Kind:
	return kind


func _sensor_dtype() -> Dtype:
	return dtype
