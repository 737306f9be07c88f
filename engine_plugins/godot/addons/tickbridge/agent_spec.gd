@tool
extends RefCounted
## Describes an agent's sensors and settings to a TickAgentLink, in a game and in the editor. It
## names no native class, since the editor's plugin must load with no library.
##
## The editor runs no agent's script. There, `known` has the values that count in place of the
## agent's own properties.

const TickAgentSettings := preload("agent_settings.gd")
const TickProjectText := preload("project_text.gd")

# The first of TickSensor's kinds and of its dtypes.
const _VECTOR := 0
const _FLOAT32 := 0


static func add_sensors(
	link: RefCounted, agent: Node, sensors: Array[Node], known: Dictionary = {}
) -> void:
	var vector_size: int = _read(agent, "vector_size", known)
	if vector_size > 0:
		var shape := PackedInt32Array([mini(vector_size, 0x7FFFFFFF)])
		var stack: int = _read(agent, "vector_stack", known)
		link.call(&"add_sensor", null, "vector", shape, stack, _VECTOR, _FLOAT32)
	for sensor: Node in sensors:
		var title: String = ask(sensor, &"_sensor_name", sensor.name)
		var shape: PackedInt32Array = ask(sensor, &"_sensor_shape", PackedInt32Array())
		var stack: int = sensor.get(&"stack") if &"stack" in sensor else 1
		var kind: int = ask(sensor, &"_sensor_kind", _VECTOR)
		var dtype: int = ask(sensor, &"_sensor_dtype", _FLOAT32)
		link.call(&"add_sensor", sensor, title, shape, stack, kind, dtype)


## What a policy remembers of the agent, but for its period, which the core adds.
static func write_settings(agent: Node, sensors: Array[Node]) -> String:
	var own: Dictionary = ask(agent, &"_policy_settings", {})
	var lines := TickAgentSettings.of_agent(own)
	for sensor: Node in sensors:
		var title: String = ask(sensor, &"_sensor_name", sensor.name)
		own = ask(sensor, &"_sensor_settings", {})
		lines += TickAgentSettings.of_sensor(sensor, title, own)
	return lines


## Calls a method that a sensor need not have, and that the editor may not run.
static func ask(sensor: Node, method: StringName, default: Variant) -> Variant:
	var script: Script = sensor.get_script()
	var runs := not Engine.is_editor_hint() or script.is_tool()
	return sensor.call(method) if runs and sensor.has_method(method) else default


## For the editor: why the agent's policy cannot play it, or an empty text.
static func find_misfit(agent: Node, sensors: Array[Node], known: Dictionary = {}) -> String:
	var policy: TickPolicy = _read(agent, "policy", known)
	if policy == null or policy.get_native() == null:
		return ""
	if not policy.get_load_error().is_empty():
		return policy.get_load_error()
	var link: RefCounted = ClassDB.instantiate(&"TickAgentLink")
	add_sensors(link, agent, sensors, known)
	var continuous: int = _read(agent, "continuous_actions", known)
	var branches: PackedInt32Array = _read(agent, "discrete_branches", known)
	if agent.has_method(&"_choose_actions"):
		branches = PackedInt32Array()
		for action: String in _read(agent, "actions", known):
			link.call(&"add_action_name", action, true, 2)
			branches.append(2)
	return link.call(&"find_misfit", policy.get_native(), continuous, branches)


## For the editor: which settings are not those that its policy was trained with, or an empty text.
static func find_changes(agent: Node, sensors: Array[Node], known: Dictionary = {}) -> String:
	var policy: TickPolicy = _read(agent, "policy", known)
	if policy == null or policy.get_native() == null:
		return ""
	var period := "decision_period\t%d\n" % _read(agent, "decision_period", known)
	var certain := ""
	for line: String in (period + write_settings(agent, sensors)).split("\n", false):
		var setting := line.get_slice("\t", 0)
		var differs: bool = policy.get_native().call(&"compare_settings", line) != ""
		if differs and (setting in known or not _is_set_by_script(setting, sensors)):
			certain += line + "\n"
	return policy.get_native().call(&"compare_settings", certain)


# Then the value in the scene may not be the one that the game plays with.
static func _is_set_by_script(setting: String, sensors: Array[Node]) -> bool:
	var text: TickProjectText = TickProjectText.read()
	if "." not in setting:
		return text.assigns(setting)
	var property := setting.get_extension().trim_suffix("_degrees" if "rotation" in setting else "")
	for sensor: Node in sensors:
		var script: Script = sensor.get_script()
		if sensor.name != setting.get_basename() or not script.resource_path:
			continue
		var is_own := not script.resource_path.begins_with("res://addons/")
		if is_own and script.source_code.count(property + " = ") > 0:
			return true
		if script.get_global_name() and text.assigns(property, script.get_global_name()):
			return true
	return text.assigns(property, setting.get_basename())


static func _read(agent: Node, property: String, known: Dictionary) -> Variant:
	return known.get(property, agent.get(property))
