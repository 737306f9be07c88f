@tool
extends RefCounted
## Finds an agent's sensors, and what is wrong with its set-up. It only reads properties, so that
## it also works in the editor, where an agent's script does not run.

const _WARNINGS := "res://addons/tickbridge/editor/nodes/agent_warnings.gd"
const _LEAST := {"vector_size": 0, "vector_stack": 1, "continuous_actions": 0}


static func is_agent(node: Node) -> bool:
	return node.has_method(&"_tickbridge_join")


static func is_sensor(node: Node) -> bool:
	return node.has_method(&"_sensor_shape")


## The sensors below [param parent] in tree order, but for those of another agent.
static func find_sensors(parent: Node) -> Array[Node]:
	var sensors: Array[Node] = []
	for child: Node in parent.get_children():
		if is_agent(child) or child.is_queued_for_deletion():
			continue
		if is_sensor(child):
			sensors.append(child)
		sensors.append_array(find_sensors(child))
	return sensors


## What keeps the agent from playing. [param known] has values that count in place of its own.
static func find_errors(
	agent: Node, sensors: Array[Node], known: Dictionary = {}
) -> PackedStringArray:
	var errors := PackedStringArray()
	if str(known.get("behavior", agent.get(&"behavior"))).is_empty():
		errors.append("`behavior` is empty. Name this kind of agent.")
	for property: String in _LEAST:
		var value: int = known.get(property, agent.get(property))
		if value < _LEAST[property]:
			errors.append("`%s` is %d. Make it %d or more." % [property, value, _LEAST[property]])
	for choices: int in known.get("discrete_branches", agent.get(&"discrete_branches")):
		if choices < 1:
			errors.append("A discrete branch has %d choices. Give it 1 or more." % choices)
	for sensor: Node in sensors:
		if not sensor.has_method(&"_sensor_write"):
			errors.append("The sensor %s has no `_sensor_write(writer)`. Add it." % sensor.name)
	return errors


## The errors, and what is probably a mistake. It loads the editor's code, which no export has.
static func find_warnings(agent: Node) -> PackedStringArray:
	if not ResourceLoader.exists(_WARNINGS):
		return find_errors(agent, find_sensors(agent))
	return load(_WARNINGS).find(agent)
