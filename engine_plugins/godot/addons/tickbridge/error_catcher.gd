extends Logger
## Notes the first error that Godot logs on the main thread. Load it only where Logger exists,
## which is from Godot 4.5 on.

const _ADDON := "res://addons/tickbridge/"

var first_error := ""
## Whether the game's own errors count, and not only those in the addon's scripts.
var hears_game := true


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	_script_backtraces: Array[ScriptBacktrace]
) -> void:
	if OS.get_thread_caller_id() != OS.get_main_thread_id() or not first_error.is_empty():
		return
	if not (hears_game or (error_type == ERROR_TYPE_SCRIPT and file.begins_with(_ADDON))):
		return
	var text := code if rationale.is_empty() else rationale
	if error_type == ERROR_TYPE_SCRIPT:
		first_error = "%s (%s:%d, in %s)" % [text, file, line, function]
	elif error_type == ERROR_TYPE_ERROR:
		first_error = text
