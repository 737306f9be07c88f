@tool
@icon("res://addons/tickbridge/editor/icons/buffer_sensor.svg")
class_name TickBufferSensor
extends TickSensor
## A list of up to [member max] entities of [member size] values each, padded with zeros.
##
## Call [method append] from [method TickAgent._observe] or on [signal observing]. The list is
## emptied after each observation, and as an episode begins.

## It is about to be written, so this is the time to [method append].
signal observing

const TickChecks := preload("checks.gd")
# With no hub nothing observes, so nothing empties the list. Past this many, a surplus is not kept.
const _MOST_DROPPED := 1024

## The most entities that it holds. More are dropped, with a warning.
@warning_ignore("shadowed_global_identifier")
@export_range(1, 256, 1, "or_greater")
var max: int = 16:
	set(value):
		max = value
		update_configuration_warnings()
## How many values an entity has.
@export_range(1, 64, 1, "or_greater") var size: int = 4:
	set(value):
		size = value
		update_configuration_warnings()

var _values := PackedFloat32Array()


func _get_configuration_warnings() -> PackedStringArray:
	return TickChecks.find_warnings(self, _find_errors())


## Adds one entity to the next observation.
func append(values: PackedFloat32Array) -> void:
	if values.size() != size:
		var text := "append got %d values, but `size` is %d." % [values.size(), size]
		TickChecks.report_error(self, text + " Make them agree.")
	elif _values.size() < (self.max + _MOST_DROPPED) * size:
		_values.append_array(values)


func _sensor_shape() -> PackedInt32Array:
	if not TickChecks.accept(self, _find_errors()):
		return []
	return [self.max, size]


func _sensor_kind() -> TickSensor.Kind:
	return TickSensor.Kind.BUFFER


func _sensor_begin_episode() -> void:
	_values.clear()


func _sensor_write(writer: ObservationWriter) -> void:
	observing.emit()
	writer.add_entities(_values)
	_values.clear()


func _find_errors() -> PackedStringArray:
	return TickChecks.find_not_positive(self, [&"max", &"size"])
