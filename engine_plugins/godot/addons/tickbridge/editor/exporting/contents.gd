@tool
extends RefCounted
## Which files an export must have for its bots to play, and which of the addon's it must not.

const TickProjectText := preload("../../project_text.gd")
const ADDON := "res://addons/tickbridge/"
const EXTENSION := ADDON + "tickbridge.gdextension"
const POLICY_TYPE := "tbpolicy"
# Godot puts the library beside the game. It would try to open a copy in the pack, and fail.
const _NEVER: Array[String] = ["bin/", "editor/", "plugin.gd", "plugin.cfg", "export_plugin.gd"]
const _ONLY_IN_DEBUG: Array[String] = ["driver/", "search/", "walking/"]
const _GODOT_RL := "res://addons/godot_rl_agents/"
const _DEEPEST_SCENE := 3
const _SETTING := "autoload/TickbridgeExport%d"

var _settings := PackedStringArray()


static func is_left_out(path: String, is_debug: bool) -> bool:
	var starts := _NEVER if is_debug else _NEVER + _ONLY_IN_DEBUG
	return starts.any(func(start: String) -> bool: return path.begins_with(ADDON + start))


static func list_addon(is_debug: bool, folder: String = ADDON) -> PackedStringArray:
	var paths := PackedStringArray()
	for file: String in DirAccess.get_files_at(folder):
		var path := folder.path_join(file)
		if (file.get_extension() == "gd" or path == EXTENSION) and not is_left_out(path, is_debug):
			paths.append(path)
	for child: String in DirAccess.get_directories_at(folder):
		paths += list_addon(is_debug, folder.path_join(child))
	return paths


## The scripts of the game's agent and sensor classes, and of Godot RL Agents' own. Godot knows of
## no dependency on a script that is used by its class name.
static func list_agent_classes() -> PackedStringArray:
	var classes := {}
	for entry: Dictionary in ProjectSettings.get_global_class_list():
		classes[entry["class"]] = entry
	var paths := PackedStringArray()
	for entry: Dictionary in classes.values():
		var top := entry
		while top["base"] in classes:
			top = classes[top["base"]]
		var path: String = top["path"]
		var is_for_bots := path.begins_with(ADDON) or path.begins_with(_GODOT_RL)
		if is_for_bots and entry["language"] == &"GDScript":
			paths.append(entry["path"])
	return paths


## The policies that a script or a scene names. Godot knows of no dependency on one that is loaded
## by its path.
static func list_named_policies() -> PackedStringArray:
	var text: TickProjectText = TickProjectText.read()
	var texts := text.scripts.values() + text.scenes.values()
	# A script may build the name, as in "res://bots/%s.tbpolicy".
	var is_built := false
	for start: String in ["%s.", "%d.", "}.", '".']:
		is_built = is_built or _mention(text.scripts.values(), start + POLICY_TYPE)
	var paths := PackedStringArray()
	for file: String in text.files:
		if file.get_extension() == POLICY_TYPE and (is_built or _mention(texts, file.get_file())):
			paths.append("res://" + file)
	return paths


## The policies whose whole path a script or a scene has.
static func list_policies_of(path: String) -> PackedStringArray:
	var texts := [FileAccess.get_file_as_string(path)] if path.get_extension() != "scn" else []
	var paths := PackedStringArray()
	for rest: String in TickProjectText.find_after(texts, '"res://', '"'):
		if rest.get_extension() == POLICY_TYPE and FileAccess.file_exists("res://" + rest):
			paths.append("res://" + rest)
	return paths


## Whether a scene has a policy, or has a scene that does, whose sensors it may have changed.
static func may_have_bot(scene: String, depth: int = 0) -> bool:
	for dependency: String in ResourceLoader.get_dependencies(scene):
		var path := dependency.split("::")[-1]
		var is_scene := path.get_extension() in ["tscn", "scn"] and depth < _DEEPEST_SCENE
		if path.get_extension() == POLICY_TYPE or (is_scene and may_have_bot(path, depth + 1)):
			return true
	return false


## Whether the preset's filters or its list of files keep this one out. Godot 4.3 does not say.
static func is_excluded(path: String, preset: Object) -> bool:
	if preset == null:
		return false
	var filters: String = preset.call(&"get_exclude_filter")
	if _is_filtered(path, filters):
		return true
	filters = preset.call(&"get_include_filter")
	if _is_filtered(path, filters):
		return false
	var mode: int = preset.call(&"get_export_filter")
	if mode == _get_constant(&"EXCLUDE_SELECTED_RESOURCES"):
		return preset.call(&"has_export_file", path)
	if mode != _get_constant(&"EXPORT_CUSTOMIZED"):
		return false
	var modes: Dictionary = preset.call(&"get_customized_files")
	var place := path
	while place not in modes and place != "res://":
		place = place.trim_suffix("/").get_base_dir().path_join("")
	return modes.get(place) == "remove"


static func _is_filtered(path: String, filters: String) -> bool:
	for filter: String in filters.split(",", false):
		for form: String in [path, path.trim_prefix("res://")]:
			if form.matchn(filter.strip_edges()):
				return true
	return false


static func _get_constant(constant: StringName) -> int:
	return ClassDB.class_get_integer_constant(&"EditorExportPreset", constant)


static func _mention(texts: Array, word: String) -> bool:
	return texts.any(func(text: String) -> bool: return word in text)


## A preset of selected scenes or resources also takes every autoload, so the files pose as such
## until Godot has listed what it exports. With `add_file` they would be missing from its lists of
## classes and extensions.
func require(paths: PackedStringArray) -> void:
	for path: String in paths:
		_settings.append(_SETTING % _settings.size())
		ProjectSettings.set_setting(_settings[-1], path)


## Call it before Godot writes the project's settings, which it does after the last file.
func stop_requiring() -> void:
	for setting: String in _settings:
		ProjectSettings.set_setting(setting, null)
	_settings.clear()
