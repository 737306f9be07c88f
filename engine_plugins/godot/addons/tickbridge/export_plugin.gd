@tool
extends EditorExportPlugin
## Exports the game without the addon's library if a preset asks for that, or cannot have one. A
## release export also leaves out the driver, with which tests operate a game.

const TickStandIns := preload("no_library/stand_ins.gd")
const LEAVE_OUT := "tickbridge/leave_out_library"
const _EXTENSION := "res://addons/tickbridge/tickbridge.gdextension"
const _DRIVER_FOLDER := "res://addons/tickbridge/driver/"
const _SEARCH_FOLDER := "res://addons/tickbridge/search/"  # It is built on the driver.
const _WEB_EXTENSIONS := &"variant/extensions_support"
const _CONSEQUENCE := "The game will start, but no policy will play in it. "

var _leaves_out := false
var _is_debug := false
var _extension_list := ""  # as it was before the export; empty unless it has been changed


# Plugins run in the order of their names, and this one must precede Godot's "GDExtension".
func _get_name() -> String:
	return "Bridge (tickbridge)"


func _get_export_options(_platform: EditorExportPlatform) -> Array[Dictionary]:
	return [{"option": {"name": LEAVE_OUT, "type": TYPE_BOOL}, "default_value": false}]


func _supports_platform(_platform: EditorExportPlatform) -> bool:
	return true


func _export_begin(features: PackedStringArray, debug: bool, _path: String, _flags: int) -> void:
	_is_debug = debug
	var problem := "" if get_option(LEAVE_OUT) else _find_problem(features)
	if problem:
		_warn(problem)
	_leaves_out = get_option(LEAVE_OUT) or not problem.is_empty()
	if _leaves_out:
		# Godot copies this list into the pack, and the game would complain of what it lacks.
		_extension_list = FileAccess.get_file_as_string(_get_list_path())
		_write_list(_extension_list.replace(_EXTENSION + "\n", ""))


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	var is_for_tests := path.begins_with(_DRIVER_FOLDER) or path.begins_with(_SEARCH_FOLDER)
	if (_leaves_out and path == _EXTENSION) or (is_for_tests and not _is_debug):
		skip()


func _export_end() -> void:
	if _extension_list:
		_write_list(_extension_list)
	_extension_list = ""


func _find_problem(features: PackedStringArray) -> String:
	var extension := ConfigFile.new()
	extension.load(_EXTENSION)
	var has_match := false
	for key: String in extension.get_section_keys("libraries"):
		var tags := Array(key.split("."))
		if not tags.all(func(tag: String) -> bool: return tag in features):
			continue
		has_match = true
		var library: String = extension.get_value("libraries", key)
		if not FileAccess.file_exists(library):
			var project := ProjectSettings.globalize_path("res://").simplify_path()
			var cure := 'Add it: tickbridge install "%s" --platform %s' % [project, tags[0]]
			return "The library %s is missing. %s%s" % [library, _CONSEQUENCE, cure]
	if not has_match:
		var cure := "Choose another architecture, or turn on the option %s." % LEAVE_OUT
		return "There is no library for %s. %s%s" % [", ".join(features), _CONSEQUENCE, cure]
	if "web" in features and not get_option(_WEB_EXTENSIONS):
		var cure := "Turn on Variant > Extensions Support."
		return "This web preset cannot load the library. " + _CONSEQUENCE + cure
	return ""


# From Godot 4.4 on, a warning can be listed with the export's own.
func _warn(text: String) -> void:
	if has_method(&"get_export_platform"):
		var platform: Object = call(&"get_export_platform")
		var level := ClassDB.class_get_integer_constant(
			&"EditorExportPlatform", &"EXPORT_MESSAGE_WARNING"
		)
		platform.call(&"add_message", level, "tickbridge", text)
	else:
		push_warning("tickbridge: " + text)


func _get_list_path() -> String:
	return TickStandIns.get_data_folder().path_join("extension_list.cfg")


func _write_list(text: String) -> void:
	FileAccess.open(_get_list_path(), FileAccess.WRITE).store_string(text)
