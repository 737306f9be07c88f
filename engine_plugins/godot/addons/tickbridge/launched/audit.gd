extends RefCounted
## Gives the warnings that the rewrite has noted for a script, once the game uses that script.

var _bridge: Node
var _notes: Dictionary
var _checked := {}


func _init(bridge: Node, notes: Dictionary) -> void:
	_bridge = bridge
	_notes = notes


## Call it for each node that enters the tree.
func check(node: Node) -> void:
	var script: Script = node.get_script()
	while script and script.get_instance_id() not in _checked:
		_checked[script.get_instance_id()] = true
		var warnings: Array = note(script.resource_path, "warnings", [])
		if node.has_method(&"request_decision") or node.has_method(&"_sensor_write"):
			warnings = warnings + note(_find_file(script), "callback_warnings", [])
		for warning: String in warnings:
			_bridge.call(&"report_warning", warning)
		script = script.get_base_script()


## One field of the rewrite's `Notes` on the script at [param path].
func note(path: String, field: String, default: Variant) -> Variant:
	return _notes[path].get(field, default) if path in _notes else default


# An inner class has no path, so its file is the loaded script that holds it.
func _find_file(script: Script) -> String:
	if script.resource_path.is_empty():
		for path: String in _notes:
			if ResourceLoader.has_cached(path) and "callback_warnings" in _notes[path]:
				if script in (load(path) as Script).get_script_constant_map().values():
					return path
	return script.resource_path
