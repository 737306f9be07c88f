@tool
extends RefCounted
## What the pickers offer. Each function gives lists of names by a heading, which may be empty.

const TickProjectText := preload("../../project_text.gd")
# Of the many signals that Godot's own classes have, these are the ones that games score by.
const _ENGINE_SIGNALS: Array[String] = [
	"timeout", "body_entered", "body_exited", "area_entered", "screen_exited", "animation_finished"
]
const _COLLIDER := 'type="(\\w+Body|Area|TileMap|GridMap|CSG)'


static func list_actions() -> Dictionary:
	var choices := {"": [], "Built-in": []}
	for action: String in _list_settings("input/"):
		var is_for_text := action.begins_with("ui_") and action.count("_") > 1
		if "." not in action and not is_for_text:
			choices["Built-in" if action.begins_with("ui_") else ""].append(action)
	return choices


## As NODE:signal, for the nodes of the open scene, and for those that other scenes may spawn.
static func list_signals(root: Node) -> Dictionary:
	var own := {}
	var engine := {}
	for node: Node in [root] + root.find_children("*"):
		var title := _name_source(node, root)
		for signal_name: String in _list_script_signals(node.get_script()):
			own["%s:%s" % [title, signal_name]] = true
		for signal_name: String in _ENGINE_SIGNALS:
			if node.owner == root or node == root:
				if ClassDB.class_has_signal(node.get_class(), signal_name):
					engine["%s:%s" % [title, signal_name]] = true
	var autoloads := []
	for autoload: String in _list_settings("autoload/"):
		var path := _find_autoload(autoload)
		autoloads.append_array(_list_declared(autoload, path.trim_prefix("res://")))
	var elsewhere := _list_other_signals().filter(
		func(each: String) -> bool: return each not in own
	)
	var lists := {"": own.keys(), "Autoloads": autoloads, "Other Scenes": elsewhere}
	var is_few: bool = own.size() + engine.size() <= 20
	lists["" if is_few else "Built-in"] = (own.keys() if is_few else []) + engine.keys()
	return lists


static func list_groups(is_2d: bool) -> Dictionary:
	var groups := {}
	for group: String in _list_settings("global_group/"):
		groups[group] = true
	var text: TickProjectText = TickProjectText.read()
	var lists := TickProjectText.find_after(text.scenes.values(), " groups=[", "]")
	lists += TickProjectText.find_after(text.scripts.values(), "add_to_group(", ")")
	for group: String in _list_quoted(", ".join(lists)):
		groups[group] = true
	for node: Node in _list_open_nodes():
		for group: String in node.get_groups():
			if not group.begins_with("_"):
				groups[group] = true
	var layers := []
	for number: int in range(1, 33):
		var setting := "layer_names/%dd_physics/layer_%d" % [2 if is_2d else 3, number]
		if ProjectSettings.get_setting(setting, ""):
			layers.append("layer:%s" % ProjectSettings.get_setting(setting))
	var classes := []
	for type: String in ["Area", "CharacterBody", "RigidBody", "StaticBody"]:
		classes.append("class:%s%s" % [type, "2D" if is_2d else "3D"])
	return {"": groups.keys(), "Physics Layers": layers, "Classes": classes}


## The groups that bodies and areas are in, in any of the project's scenes.
static func list_collider_groups() -> Array:
	var groups := {}
	var line := RegEx.create_from_string(
		"(?m)^\\[node .*%s.* groups=\\[(?<list>.*?)\\]" % _COLLIDER
	)
	var text: TickProjectText = TickProjectText.read()
	for path: String in text.scenes:
		if not path.begins_with("addons/"):
			for found: RegExMatch in line.search_all(text.scenes[path]):
				for group: String in _list_quoted(found.get_string("list")):
					groups[group] = true
	return groups.keys()


## The scenes that hold an instance of this one.
static func list_scenes_with(scene: String) -> Array:
	var holders := []
	var text: TickProjectText = TickProjectText.read()
	for path: String in text.scenes:
		for id: String in TickProjectText.find_after([text.scenes[path]], scene + '" id=', "]"):
			if "instance=ExtResource(%s)" % id in text.scenes[path]:
				holders.append("res://" + path)
	return holders


## How often the project's scenes hold a node of this class, or its scripts make one.
static func count_nodes(type: String) -> int:
	var text: TickProjectText = TickProjectText.read()
	var stored := TickProjectText.find_after(text.scenes.values(), '" type="' + type, '"')
	return (
		stored.size() + TickProjectText.find_after(text.scripts.values(), type + ".new", "(").size()
	)


static func _list_open_nodes() -> Array[Node]:
	var root := EditorInterface.get_edited_scene_root()
	var nodes: Array[Node] = []
	if root:
		nodes = root.find_children("*")
		nodes.append(root)
	return nodes


# An instance with a number, such as Coin7, stands for all instances of its scene.
static func _name_source(node: Node, root: Node) -> String:
	var file := node.scene_file_path
	var is_numbered := node != root and file and node.name.right(1).is_valid_int()
	var is_first := node != root and file and node.name.to_pascal_case() == _name_scene(file)
	return _name_scene(file) if is_numbered or is_first else String(node.name)


static func _name_scene(path: String) -> String:
	return path.get_file().get_basename().to_pascal_case()


static func _list_script_signals(script: Script) -> Array:
	if script == null or script.resource_path.begins_with("res://addons/tickbridge/"):
		return []
	return script.get_script_signal_list().map(
		func(entry: Dictionary) -> String: return entry["name"]
	)


# Those of the script on each scene's root. Its text is read, since loading a scene can take long.
static func _list_other_signals() -> Array:
	var found := []
	var text: TickProjectText = TickProjectText.read()
	var root_script := RegEx.create_from_string(
		'\\A[^\\n]*(?:\\n(?!\\[node)[^\\n]*)*?\\nscript = ExtResource\\(("[^"]+")'
	)
	for path: String in text.scenes:
		var scene: String = text.scenes[path]
		var start := scene.find("[node ")
		var id := root_script.search(scene.substr(start, 4000)) if start >= 0 else null
		if id == null or path.begins_with("addons/"):
			continue
		var end := scene.find(" id=" + id.get_string(1))
		var line := scene.substr(0, end).substr(scene.rfind("\n", end))
		var script := line.get_slice('path="res://', 1).get_slice('"', 0)
		found.append_array(_list_declared(_name_scene(path), script))
	return found


static func _list_declared(title: String, script: String) -> Array:
	var source: String = TickProjectText.read().scripts.get(script, "")
	var declarations := RegEx.create_from_string("(?m)^signal\\s+(\\w+)").search_all(source)
	return declarations.map(
		func(found: RegExMatch) -> String: return title + ":" + found.get_string(1)
	)


static func _list_quoted(text: String) -> Array:
	var quoted := RegEx.create_from_string('"([^"]+)"').search_all(text)
	return quoted.map(func(found: RegExMatch) -> String: return found.get_string(1))


static func _list_settings(prefix: String) -> Array[String]:
	var names: Array[String] = []
	for property: Dictionary in ProjectSettings.get_property_list():
		if property["name"].begins_with(prefix):
			names.append(property["name"].trim_prefix(prefix))
	return names


static func _find_autoload(autoload: String) -> String:
	var path: String = ProjectSettings.get_setting("autoload/" + autoload).trim_prefix("*")
	var id := ResourceUID.text_to_id(path)
	return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else path
