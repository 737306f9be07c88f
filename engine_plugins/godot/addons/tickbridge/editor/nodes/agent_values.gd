@tool
extends RefCounted
## What an agent's properties will be in the game. The editor runs no agent's script, and must not,
## so what the script assigns is read from its text.

const TickProjectText := preload("../../project_text.gd")
const _ADDON := "res://addons/tickbridge/"
const _PROPERTIES: Array[String] = [
	"behavior",
	"vector_size",
	"vector_stack",
	"continuous_actions",
	"discrete_branches",
	"decision_period",
	"actions",
	"reward_signals",
	"end_signals",
]
# `value` is there for a plain assignment that is neither in a branch nor in a loop.
const _CHANGE := (
	"(?m)^(?:\\t| {1,4})(?:self\\.)?{0}\\s*=(?!=)\\s*(?<value>.*)"
	+ "|(?<![\\w.]|var )(?:self\\.)?{0}(?:\\[.*\\])?\\s*"
	+ "(?:[-+*/]?=(?!=)|\\.(?:append|push_|resize|assign|insert|fill|merge))"
)
# Calls, but for those that make a packed array. They could run the game's code.
const _CALL := "(?<!Array)(?<=\\w)\\s*\\("

## The properties that its script sets to a constant, with their values.
var known := {}
## The properties that only the running game can tell.
var unknown: Array[String] = []
## Whether its script may give it further sensors.
var adds_children := false

var _agent: Node


func _init(agent: Node) -> void:
	_agent = agent
	if not Engine.is_editor_hint():
		return
	var scripts: Array[Script] = []  # bases first, as their `_init` runs first
	var script: Script = agent.get_script()
	while script != null and not script.resource_path.begins_with(_ADDON):
		scripts.push_front(script)
		script = script.get_base_script()
	var constants := {}
	for each: Script in scripts:
		constants.merge(each.get_script_constant_map(), true)
		_read_script(each.source_code, constants)
	var others := _read_scripts_around()
	for property: String in _PROPERTIES:
		if RegEx.create_from_string("\\.%s\\s*=(?!=)" % property).search(others):
			known.erase(property)
			unknown.append(property)


func read(property: String) -> Variant:
	return known.get(property, _agent.get(property))


func is_certain(properties: Array[String]) -> bool:
	return not properties.any(unknown.has)


# Those that may set it up before its first tick: its ancestors', and those that load its scene.
func _read_scripts_around() -> String:
	var sources := PackedStringArray()
	var node := _agent
	while node.owner != null:
		node = node.get_parent()
		var script: Script = node.get_script()
		sources.append(script.source_code if script else "")
	if node.scene_file_path:
		for source: String in TickProjectText.read().scripts.values():
			if node.scene_file_path.get_file() in source:
				sources.append(source)
	return "\n".join(sources)


func _read_script(source: String, constants: Dictionary) -> void:
	var texts_and_comments := RegEx.create_from_string("(\"[^\"\\n]*\"|'[^'\\n]*')|#.*")
	source = texts_and_comments.sub(source, "$1", true)
	adds_children = adds_children or "add_child" in source
	for property: String in _PROPERTIES:
		if property not in _agent:
			continue
		for found: RegExMatch in RegEx.create_from_string(_CHANGE.format([property])).search_all(
			source
		):
			var function := source.substr(source.rfind("func ", found.get_start()) + 5, 40)
			function = function.get_slice("(", 0)
			if function == "_init" and _is_set_by_scene(property):
				continue  # The scene's value is set after `_init`.
			var value: Variant = null
			if function in ["_init", "_enter_tree", "_ready"]:
				value = _evaluate(found.get_string("value"), constants)
			if value != null and _has_type_of(value, _agent.get(property)):
				known[property] = value
			else:
				known.erase(property)
				unknown.append(property)


func _is_set_by_scene(property: String) -> bool:
	var value: Variant = _agent.get(property)
	var default: Variant = (_agent.get_script() as Script).get_property_default_value(property)
	var is_default: bool = not value if default == null else value == default
	if not is_default:
		return true
	# The editor saves no default value, but a file may have one all the same.
	var root := _agent.owner if _agent.owner else _agent
	if not ResourceLoader.exists(root.scene_file_path, "PackedScene"):
		return false
	var state := (load(root.scene_file_path) as PackedScene).get_state()
	for node: int in state.get_node_count():
		if state.get_node_name(node) != _agent.name:
			continue
		for index: int in state.get_node_property_count(node):
			if state.get_node_property_name(node, index) == property:
				return is_same(state.get_node_property_value(node, index), value)
	return false


static func _has_type_of(value: Variant, model: Variant) -> bool:
	if typeof(model) >= TYPE_ARRAY:
		return typeof(value) >= TYPE_ARRAY
	return typeof(value) == typeof(model) or (value is StringName and model is String)


static func _evaluate(code: String, constants: Dictionary) -> Variant:
	var expression := Expression.new()
	if code.is_empty() or RegEx.create_from_string(_CALL).search(code):
		return null
	if expression.parse(code.replace('&"', '"'), PackedStringArray(constants.keys())) != OK:
		return null
	var value: Variant = expression.execute(constants.values(), null, false)
	return null if expression.has_execute_failed() else value
