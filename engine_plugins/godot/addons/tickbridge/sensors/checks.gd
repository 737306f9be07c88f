@tool
extends RefCounted
## What is wrong with a sensor's set-up. In the editor all of it is a configuration warning; in the
## game an error also keeps the agent from playing.

const _AGENT_CHECKS := preload("../agent_checks.gd")


## The autoload, or null. Its name is not yet a global when the editor first loads these scripts.
static func find_bridge() -> Node:
	return (Engine.get_main_loop() as SceneTree).root.get_node_or_null(^"TickBridge")


## The agent that reads the sensor, or null.
static func find_agent(sensor: Node) -> Node:
	var agent := sensor.get_parent()
	while agent != null and not _AGENT_CHECKS.is_agent(agent):
		agent = agent.get_parent()
	return agent


static func report_error(sensor: Node, text: String) -> void:
	_report(sensor, text, &"report_error", push_error)


static func report_warning(sensor: Node, text: String) -> void:
	_report(sensor, text, &"report_warning", push_warning)


## Reports the errors, and returns whether there were none.
static func accept(sensor: Node, errors: PackedStringArray) -> bool:
	if not errors.is_empty():
		report_error(sensor, " ".join(errors))
	return errors.is_empty()


## An error for each of these properties that is not above 0.
static func find_not_positive(sensor: Node, properties: Array[StringName]) -> PackedStringArray:
	var errors := PackedStringArray()
	for property: StringName in properties:
		var value: Variant = sensor.get(property)
		var is_pair := value is Vector2 or value is Vector2i
		var sides := Vector2(value) if is_pair else Vector2(value, value)
		if not (sides.x > 0.0 and sides.y > 0.0 and sides.is_finite()):
			errors.append("`%s` is %s. Make it more than 0." % [property, value])
	return errors


## The [param errors], and what is probably a mistake in any sensor.
static func find_warnings(sensor: Node, errors: PackedStringArray) -> PackedStringArray:
	# The root of a scene may be meant for an agent in another one.
	if find_agent(sensor) == null and sensor.owner != null:
		errors.append("No agent reads this sensor. Move it below a TickAgent.")
	return errors


## The same for a sensor that asks the physics server.
static func find_physics_warnings(sensor: Node, errors: PackedStringArray) -> PackedStringArray:
	var groups: PackedStringArray = sensor.get(&"detectable_groups")
	for index: int in groups.size():
		if groups[index].is_empty():
			errors.append("Detectable group %d has no name. Name it or remove it." % index)
		elif groups.find(groups[index]) < index:
			errors.append("The group `%s` is listed twice. Remove one." % groups[index])
	if sensor.get(&"collision_mask") == 0:
		errors.append("`collision_mask` is empty, so nothing is sensed. Choose a layer.")
	return find_warnings(sensor, errors)


static func _report(sensor: Node, text: String, method: StringName, fallback: Callable) -> void:
	var where := str(sensor.get_path()) if sensor.is_inside_tree() else str(sensor.name)
	var bridge := find_bridge()
	var report := Callable(bridge, method) if bridge else fallback
	report.call("%s: %s" % [where, text])
