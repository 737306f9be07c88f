@tool
extends EditorExportPlugin
## Sees to it that an export has what its bots need, or fails and says why. It exports the game
## without the addon's library if the preset asks for that, or if there is none and no policy.

const TickChecks := preload("agent_checks.gd")
const TickContents := preload("editor/exporting/contents.gd")
const TickStandIns := preload("no_library/stand_ins.gd")
const LEAVE_OUT := "tickbridge/leave_out_library"
const _EXTENSION := TickContents.EXTENSION
const _WEB_EXTENSIONS := &"variant/extensions_support"
const _CONSEQUENCE := "Without it, no policy will play. "
const _FAILURE := "res://tickbridge stopped this export"

var _contents := TickContents.new()
var _leaves_out := false
var _is_debug := false
var _problem := ""  # why no policy could play in this export
var _has_failed := false
var _said := PackedStringArray()  # of agents, which may be in many scenes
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
	_has_failed = false
	_said.clear()
	_problem = "" if get_option(LEAVE_OUT) else _find_problem(features)
	_leaves_out = get_option(LEAVE_OUT) or not _problem.is_empty()
	var addon := TickContents.list_addon(debug)
	var policies := TickContents.list_named_policies()
	_contents.require(addon + TickContents.list_agent_classes() + policies)
	if not _leaves_out:
		_problem = _find_exclusion(addon)
	if _problem:
		_say("WARNING", _problem)
	if _leaves_out:
		# Godot copies this list into the pack, and the game would complain of what it lacks.
		_extension_list = FileAccess.get_file_as_string(_get_list_path())
		_write_list(_extension_list.replace(_EXTENSION + "\n", ""))


func _export_file(path: String, type: String, _features: PackedStringArray) -> void:
	_contents.stop_requiring()
	if (_leaves_out and path == _EXTENSION) or TickContents.is_left_out(path, _is_debug):
		skip()
	elif get_option(LEAVE_OUT):
		return
	elif path.get_extension().to_lower() == TickContents.POLICY_TYPE:
		_check_policy(path)
	elif type in ["PackedScene", "GDScript"]:
		var exclusion := _find_exclusion(TickContents.list_policies_of(path))
		if exclusion:
			_fail("%s needs a policy. %s" % [path, exclusion])
		elif type == "PackedScene":
			_check_agents(path)


func _export_end() -> void:
	TickContents.TickProjectText.forget()
	_contents.stop_requiring()
	if _extension_list:
		_write_list(_extension_list)
	_extension_list = ""


func _check_policy(path: String) -> void:
	var policy := load(path) as TickPolicy
	if _problem:
		_fail("The policy %s could not play. %s" % [path, _problem])
	elif policy and policy.get_load_error():
		_fail("%s cannot run. %s" % [path, policy.get_load_error()])


func _check_agents(path: String) -> void:
	if not TickContents.may_have_bot(path):
		return
	var scene := load(path) as PackedScene
	var root := scene.instantiate() if scene else null
	if root == null:
		return
	for node: Node in [root] + root.find_children("*", "", true, false):
		if TickChecks.is_agent(node) and node.get(&"policy") != null:
			for warning: String in TickChecks.find_warnings(node):
				if warning not in _said:
					_said.append(warning)
					_say("WARNING", "%s, agent %s: %s" % [path, root.get_path_to(node), warning])
	root.free()


func _find_exclusion(paths: PackedStringArray) -> String:
	var preset: Object = call(&"get_export_preset") if has_method(&"get_export_preset") else null
	for path: String in paths:
		if TickContents.is_excluded(path, preset):
			var text := "The preset leaves out %s. %sTake it off the filters under Resources."
			return text % [path, _CONSEQUENCE]
	return ""


# A plugin cannot refuse an export, but Godot gives one up when it cannot copy a library.
func _fail(text: String) -> void:
	if not _has_failed:
		_has_failed = true
		_say("ERROR", text + " To ship with no bot, turn on the option %s." % LEAVE_OUT)
		add_shared_object(_FAILURE, [], "")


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


# From Godot 4.4 on, a message can be listed with the export's own.
func _say(kind: String, text: String) -> void:
	if has_method(&"get_export_platform"):
		var platform: Object = call(&"get_export_platform")
		var constant := "EXPORT_MESSAGE_" + kind
		var level := ClassDB.class_get_integer_constant(&"EditorExportPlatform", constant)
		platform.call(&"add_message", level, "tickbridge", text)
	elif kind == "ERROR":
		push_error("tickbridge: " + text)
	else:
		push_warning("tickbridge: " + text)


func _get_list_path() -> String:
	return TickStandIns.get_data_folder().path_join("extension_list.cfg")


func _write_list(text: String) -> void:
	FileAccess.open(_get_list_path(), FileAccess.WRITE).store_string(text)
