extends TickSensor
## One key of an AIController's observation.

# A key that contains this is a camera: a hex string of interleaved, row-major pixels.
const _CAMERA_MARK := "2d"
const _NUMBERS: Array[int] = [TYPE_BOOL, TYPE_INT, TYPE_FLOAT]
const _PACKED_NUMBERS: Array[int] = [
	TYPE_PACKED_FLOAT32_ARRAY,
	TYPE_PACKED_FLOAT64_ARRAY,
	TYPE_PACKED_BYTE_ARRAY,
	TYPE_PACKED_INT32_ARRAY,
	TYPE_PACKED_INT64_ARRAY,
]

var is_camera := false

var _key: Variant
var _shape := PackedInt32Array()
var _observation: Callable
var _report: Callable


## Reads the key's entry in `get_obs_space`. Returns what is wrong, or "".
func describe(key: Variant, entry: Variant, observation: Callable, report: Callable) -> String:
	_key = key
	_observation = observation
	_report = report
	var fields: Dictionary = entry if entry is Dictionary else {}
	var size: Variant = fields.get("size")
	if str(fields.get("space")) == "discrete":
		_shape = [1]
	elif str(fields.get("space")) == "box" and typeof(size) >= TYPE_ARRAY:
		_shape = type_convert(size, TYPE_PACKED_INT32_ARRAY)
	if _shape.is_empty():
		return (
			"the observation '%s' is %s. " % [key, entry]
			+ 'Make its "space" "box", with a list as its "size", or "discrete".'
		)
	is_camera = _CAMERA_MARK in str(key) and _shape.size() > 1
	if is_camera and _shape.size() == 2:
		_shape.append(1)
	elif is_camera and _shape.size() == 3:
		# It is declared channels first, although its pixels do not lie that way.
		_shape = [_shape[1], _shape[2], _shape[0]]
	return ""


func _sensor_name() -> String:
	return str(_key)


func _sensor_shape() -> PackedInt32Array:
	return _shape


func _sensor_kind() -> TickSensor.Kind:
	return TickSensor.Kind.IMAGE if is_camera else TickSensor.Kind.VECTOR


func _sensor_dtype() -> TickSensor.Dtype:
	return TickSensor.Dtype.UINT8 if is_camera else TickSensor.Dtype.FLOAT32


func _sensor_write(writer: ObservationWriter) -> void:
	var observation: Dictionary = _observation.call()
	var values: Variant = observation.get(_key)
	var type := typeof(values)
	if type >= TYPE_ARRAY and not is_camera:
		_write_numbers(writer, values)
	elif type == TYPE_STRING and _CAMERA_MARK in str(_key):
		var hex: String = values
		writer.add_bytes(_without_spare_alpha(hex.hex_decode()))
	elif type in _NUMBERS:
		var number: float = type_convert(values, TYPE_FLOAT)
		writer.add_float(number)
	else:
		var wanted := "a hex string of pixels" if is_camera else "an array of numbers"
		var text := "get_obs() gave %s for '%s'. Make it %s, or fix the script error above."
		_report.call(text % [type_string(type), _key, wanted])


# Nested arrays are written row by row.
func _write_numbers(writer: ObservationWriter, values: Variant) -> void:
	var floats: PackedFloat32Array = type_convert(values, TYPE_PACKED_FLOAT32_ARRAY)
	if typeof(values) in _PACKED_NUMBERS or (values is Array and _is_flat(values, floats)):
		writer.add_floats(floats)
		return
	for value: Variant in values:
		if typeof(value) >= TYPE_ARRAY:
			_write_numbers(writer, value)
		elif typeof(value) in _NUMBERS:
			var number: float = type_convert(value, TYPE_FLOAT)
			writer.add_float(number)
		else:
			var text := "get_obs() gave %s among the values of '%s'. Give numbers only."
			_report.call(text % [type_string(typeof(value)), _key])
			return


# Godot converts whatever is no number to 0. Counting the zeros finds that without a script's loop.
static func _is_flat(values: Array, floats: PackedFloat32Array) -> bool:
	var zeros := floats.count(0.0)
	if zeros == 0:
		return true
	if values.is_typed():
		return values.get_typed_builtin() in _NUMBERS
	zeros -= values.count(0.0)
	return zeros == 0 or zeros == values.count(0) + values.count(false)


# Under OpenGL even an opaque viewport has four channels.
func _without_spare_alpha(pixels: PackedByteArray) -> PackedByteArray:
	if not is_camera or _shape[2] != 3 or pixels.size() != _shape[0] * _shape[1] * 4:
		return pixels
	var image := Image.create_from_data(_shape[1], _shape[0], false, Image.FORMAT_RGBA8, pixels)
	image.convert(Image.FORMAT_RGB8)
	return image.get_data()
