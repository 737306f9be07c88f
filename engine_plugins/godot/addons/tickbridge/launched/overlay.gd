extends RefCounted
## Lays the launcher's rewritten scripts over the project's own, for this process only.

const _UNREADABLE := "The rewritten scripts in %s are gone or damaged. Start the run again."
# A stand-in may return a Variant where the game had a typed value.
const _CAUSED_WARNINGS: Array[String] = ["unsafe_call_argument", "unsafe_method_access"]
const _TREATED_AS_ERROR := 2
const _SCENE_COUNTER_PATH := "res://addons/tickbridge/coverage/scene_counter.gd"

## What the rewrite noticed in each script, by the script's path. audit.gd reads it.
var notes := {}


## Call it before the game's scripts load.
func mount(bridge: Node) -> void:
	var path := OS.get_environment("TICKBRIDGE_REWRITE")
	if path.is_empty():
		return
	var manifest: Variant = JSON.parse_string(FileAccess.get_file_as_string(path))
	var files: Array = manifest["files"] if manifest else []
	var pack := path.get_basename() + ".zip"
	if manifest == null or (files and not ProjectSettings.load_resource_pack(pack)):
		bridge.call(&"report_error", _UNREADABLE % path)
		return
	notes = manifest["notes"]
	if manifest["scenes"] != null:
		var scene_counter: GDScript = load(_SCENE_COUNTER_PATH)
		scene_counter.call(&"watch", manifest["scenes"])
	if files:
		_allow_caused_warnings()
	for file: String in files:
		# An autoload above the bridge, a theme or a resource loader has brought these in already.
		if file.ends_with(".gd") and ResourceLoader.has_cached(file):
			var script: GDScript = load(file)
			script.source_code = FileAccess.get_file_as_string(file)
			script.reload(true)


static func _allow_caused_warnings() -> void:
	for warning: String in _CAUSED_WARNINGS:
		var setting := "debug/gdscript/warnings/" + warning
		if ProjectSettings.get_setting(setting) == _TREATED_AS_ERROR:
			ProjectSettings.set_setting(setting, 0)
			ProjectSettings.settings_changed.emit()  # Godot would tell its parser a frame later.
