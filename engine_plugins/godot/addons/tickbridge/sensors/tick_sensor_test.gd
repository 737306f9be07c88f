class_name TickSensorTest
extends RefCounted
## Tests a sensor without a hub, from any test framework.
##
## [codeblock]
## var difference := TickSensorTest.compare(sensor, [[[0], [1]], [[0], [0]]])
## assert(difference.is_empty(), difference)
## [/codeblock]

## What a frame holds before the sensor writes, so that cells that it leaves out show.
const UNWRITTEN := -1337.0


## One frame of [param sensor], flat and without its stack. It is always written as floats.
static func capture(sensor: Node) -> PackedFloat32Array:
	return _write(sensor, sensor.call(&"_sensor_shape")).get_values()


## Compares one frame with [param expected], which is flat or nested as the sensor's shape is.
## Returns an empty string if they agree, or else the first position that differs.
static func compare(sensor: Node, expected: Variant, tolerance: float = 0.0) -> String:
	var shape: PackedInt32Array = sensor.call(&"_sensor_shape")
	var writer := _write(sensor, shape)
	var values := writer.get_values()
	var wanted := PackedFloat32Array()
	var is_nested: bool = not expected.is_empty() and _is_list(expected[0])
	var layout := shape if is_nested else PackedInt32Array([values.size()])
	if not _flatten(expected, layout, wanted):
		return "The expected values do not have the sensor's shape, %s." % str(shape)
	var differing: Array[int] = []
	for index: int in values.size():
		if not absf(values[index] - wanted[index]) <= tolerance:
			differing.append(index)
	if not differing.is_empty():
		var first := differing[0]
		var found := "was never written" if values[first] == UNWRITTEN else "is %s" % values[first]
		var text := "%s %s, but should be %s" % [_locate(first, layout), found, wanted[first]]
		return text + " (%d of %d values differ)." % [differing.size(), values.size()]
	if writer.get_stray_count() > 0:
		return "%d writes lay outside the shape %s." % [writer.get_stray_count(), str(shape)]
	if writer.get_count() > values.size():
		return (
			"%d values were written, but the frame holds %d." % [writer.get_count(), values.size()]
		)
	return ""


static func _write(sensor: Node, shape: PackedInt32Array) -> ObservationWriter:
	var writer := ObservationWriter.new()
	writer.allocate_floats(shape, UNWRITTEN)
	if sensor.has_method(&"_sensor_prepare"):
		sensor.call(&"_sensor_prepare", [sensor])
	sensor.call(&"_sensor_write", writer)
	return writer


static func _is_list(value: Variant) -> bool:
	return typeof(value) >= TYPE_ARRAY


# Appends to `flat`, and returns whether `nested` has this shape.
static func _flatten(nested: Variant, shape: PackedInt32Array, flat: PackedFloat32Array) -> bool:
	if not _is_list(nested):
		flat.append(float(nested))
		return shape.is_empty()
	if shape.is_empty() or nested.size() != shape[0]:
		return false
	var inner := shape.slice(1)
	for item: Variant in nested:
		if not _flatten(item, inner, flat):
			return false
	return true


static func _locate(index: int, shape: PackedInt32Array) -> String:
	var position: Array[int] = []
	for axis: int in range(shape.size() - 1, -1, -1):
		position.push_front(index % shape[axis])
		@warning_ignore("integer_division")
		index = index / shape[axis]
	return str(position)
