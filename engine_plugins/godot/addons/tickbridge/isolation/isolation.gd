extends Object
## What the launcher holds this game from doing, and the reports of what was stopped. The other
## scripts here stand in for Godot's calls in rewritten scripts. Any thread may use them.

const _OWN_SCRIPTS := "res://addons/tickbridge/"
const _REPORT := "tickbridge-isolation "
# The launcher takes a line of over 2,000 bytes for several.
const _MOST_WORDS := 8
const _LONGEST_WORD := 160

## The launcher's Enclosure writes them. They are empty in a game that started by itself.
static var settings := _read_settings()

static var _lock := Mutex.new()
static var _failures_expected := 0


## [param kind] is "network", "programs" or "files".
static func holds(kind: String) -> bool:
	return kind in settings.get("held", [])


## Reports a call that fails. For the rest of this frame, the calling function may complain of that.
## If the failure comes later, through [param failed], so may that signal's listeners.
static func stop(kind: String, what: PackedStringArray, failed := Signal()) -> void:
	var expecting := PackedStringArray()
	for frame: Dictionary in get_stack():
		if expecting.is_empty() and not str(frame["source"]).begins_with(_OWN_SCRIPTS):
			expecting.append("%s %s" % [frame["source"], frame["function"]])
	if failed.is_null():
		_stop_expecting.call_deferred(expecting)
	else:
		expecting.append_array(_listeners_of(failed))
		var on_failure := func(_a = null, _b = null, _c = null, _d = null) -> void:
			_stop_expecting.call_deferred(expecting)
		failed.connect(on_failure, CONNECT_ONE_SHOT)
	_count_expected(1)
	report(kind, what, expecting)


## Tells the launcher. Without [param expecting], no function has a failure to complain of.
static func report(kind: String, what: PackedStringArray, expecting := PackedStringArray()) -> void:
	var words := Array(what).map(_shorten)
	if words.size() > _MOST_WORDS:
		words = words.slice(0, _MOST_WORDS) + ["..."]
	printerr(_REPORT, JSON.stringify({"kind": kind, "what": words, "expecting": expecting}))


## Whether this may be the engine's or the game's complaint of a stop.
static func may_follow_stop(text: String, function: String, file: String) -> bool:
	if function == "push_error":
		return _failures_expected > 0
	var origin := "%s\n%s (%s" % [text, function, file]
	for part: String in settings.get("signs", []):
		if part in origin:
			return true
	return false


static func is_text(value: Variant) -> bool:
	return value is String or value is StringName


## Unlike [code]is[/code], this compiles in a build of Godot that lacks one of the classes.
static func is_any(value: Variant, classes: PackedStringArray) -> bool:
	if not is_instance_valid(value):
		return false
	var object: Object = value
	return object.get_class() in classes


static func _shorten(word: String) -> String:
	return word if word.length() <= _LONGEST_WORD else word.left(_LONGEST_WORD) + "..."


static func _listeners_of(failed: Signal) -> PackedStringArray:
	var functions := PackedStringArray()
	for connection: Dictionary in failed.get_connections():
		var listener: Callable = connection["callable"]
		var object := listener.get_object()
		var script: Script = object if object == null or object is Script else object.get_script()
		while script:
			functions.append("%s %s" % [script.resource_path, listener.get_method()])
			script = script.get_base_script()
	return functions


static func _stop_expecting(functions: PackedStringArray) -> void:
	_count_expected(-1)
	printerr(_REPORT, JSON.stringify({"expired": functions}))


static func _count_expected(change: int) -> void:
	_lock.lock()
	_failures_expected += change
	_lock.unlock()


static func _read_settings() -> Dictionary:
	var text := OS.get_environment("TICKBRIDGE_ISOLATION")
	return JSON.parse_string(text) if text else {}
