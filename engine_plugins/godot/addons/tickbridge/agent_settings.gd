@tool
extends RefCounted
## The settings that give an agent's observations and actions their meaning, as the lines of text
## that a policy remembers. Stored policies hold these names and this way of writing values.

const _TICK_RATE := "physics/common/physics_ticks_per_second"
const _EXPORTED := PROPERTY_USAGE_SCRIPT_VARIABLE | PROPERTY_USAGE_EDITOR
const _POSE: Array[String] = ["position", "rotation_degrees", "scale"]
# A sensor's shape has these, and the core compares that by itself.
const _IN_SHAPE: Array[String] = ["stack", "dtype"]
const _MOST_KEPT := 256

# Agents may be spawned by the hundred, and most are alike.
static var _exports_by_script := {}
static var _lines_by_values := {}


## The project's part, and [param own].
static func of_agent(own: Dictionary) -> String:
	var settings := {_TICK_RATE.get_file(): ProjectSettings.get_setting(_TICK_RATE)}
	settings.merge(own, true)
	return _write_lines("", settings)


## A sensor's exported numbers and texts, and its pose. [param own] adds to those, and a null in it
## leaves one out.
static func of_sensor(sensor: Node, title: String, own: Dictionary) -> String:
	var settings := {}
	for property: String in _list_exports(sensor):
		settings[property] = sensor.get(property)
	if (sensor is Node2D or sensor is Node3D) and not sensor.get(&"top_level"):
		for property: String in _POSE:
			settings[property] = sensor.get(property)
	settings.merge(own, true)
	return _write_lines(title + ".", settings)


static func _list_exports(sensor: Node) -> PackedStringArray:
	var script: Script = sensor.get_script()
	var id := script.get_instance_id()
	if id not in _exports_by_script or Engine.is_editor_hint():
		var names := PackedStringArray()
		for property: Dictionary in sensor.get_property_list():
			var title: String = property["name"]
			var is_exported: bool = property["usage"] & _EXPORTED == _EXPORTED
			var is_value: bool = property["type"] != TYPE_OBJECT
			if is_exported and is_value and title not in _IN_SHAPE and "debug" not in title:
				names.append(title)
		_exports_by_script[id] = names
	return _exports_by_script[id]


static func _write_lines(prefix: String, settings: Dictionary) -> String:
	var key := [prefix, settings].hash()
	var kept: Array = _lines_by_values.get(key, [])
	if kept and kept[0] == prefix and kept[1] == settings:
		return kept[2]
	var lines := ""
	var written := {}
	for setting: Variant in settings:
		var text := _write(settings[setting])
		written[setting] = settings[setting] if text else null
		if text:
			lines += "%s\t%s\n" % [_on_one_line(prefix + str(setting)), _on_one_line(text)]
	if _lines_by_values.size() >= _MOST_KEPT:
		_lines_by_values.clear()
	_lines_by_values[key] = [prefix, written.duplicate(true), lines]
	return lines


# Empty for what is no setting, such as a node or a color. Godot's own way of writing numbers has
# changed between its versions.
static func _write(value: Variant) -> String:
	if value is float:
		var number: float = value
		var text := "%.4f" % number
		text = text.rstrip("0").rstrip(".") if "." in text else text
		return "0" if text == "-0" else text
	if value is bool or value is int:
		return str(value)
	if value is String or value is StringName:
		return "'%s'" % value
	if value is Vector2 or value is Vector2i:
		return "(%s, %s)" % [_write(value.x), _write(value.y)]
	if value is Vector3 or value is Vector3i:
		return "(%s, %s, %s)" % [_write(value.x), _write(value.y), _write(value.z)]
	if typeof(value) < TYPE_ARRAY:
		return ""
	var items := PackedStringArray()
	for item: Variant in value:
		items.append(_write(item))
	return "" if "" in items or items.size() > _MOST_KEPT else "[%s]" % ", ".join(items)


static func _on_one_line(text: String) -> String:
	return text.replace("\t", " ").replace("\n", " ")
