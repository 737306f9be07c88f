extends Logger
## Sends the hub each error that a script causes. Load it only where Logger exists, which is from
## Godot 4.5 on. Before that, a hub finds errors only in the output of a game that it launched.

const Isolation := preload("isolation/isolation.gd")
# The extension prints its own errors under this name, and has told the hub already.
const _OWN_FUNCTION := "tickbridge"

var _runtime: TickRuntime


func _init(runtime: TickRuntime) -> void:
	_runtime = runtime


func _log_error(
	function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_editor_notify: bool,
	error_type: int,
	script_backtraces: Array[ScriptBacktrace]
) -> void:
	if error_type == ERROR_TYPE_WARNING or function == _OWN_FUNCTION:
		return
	var source := "%s:%d" % [file, line]
	if error_type == ERROR_TYPE_ERROR and not file.begins_with("res://"):
		# Godot's own errors, as on audio or leaks, count only if a script's call led to them.
		source = _find_caller(script_backtraces)
		if source.is_empty():
			return
	var text := code if rationale.is_empty() else rationale
	if error_type == ERROR_TYPE_ERROR and Isolation.may_follow_stop(text, function, file):
		return  # It is printed too, and the launcher knows whether anything was stopped.
	if OS.get_thread_caller_id() == OS.get_main_thread_id():
		_send(text, source)
	else:
		_send.call_deferred(text, source)


func _send(text: String, source: String) -> void:
	_runtime.report_event("script_error", text, source, PackedFloat32Array())


static func _find_caller(backtraces: Array[ScriptBacktrace]) -> String:
	for backtrace: ScriptBacktrace in backtraces:
		if not backtrace.is_empty():
			return "%s:%d" % [backtrace.get_frame_file(0), backtrace.get_frame_line(0)]
	return ""
