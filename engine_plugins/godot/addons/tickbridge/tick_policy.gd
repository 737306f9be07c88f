@tool
@icon("res://addons/tickbridge/editor/icons/policy.svg")
class_name TickPolicy
extends Resource
## A trained policy that runs inside the game: the contents of a .tbpolicy file.
##
## Drag the file onto an agent's Policy slot, or [method @GDScript.load] it, also from user://.
## The bytes are checked before they run, so they may come from anywhere.

const _ONLY_SHOWN := PROPERTY_USAGE_EDITOR | PROPERTY_USAGE_READ_ONLY

## What the policy was trained for, or why it cannot run.
@export_custom(PROPERTY_HINT_MULTILINE_TEXT, "", _ONLY_SHOWN) var summary: String:
	get:
		if get_native() == null or _load_error:
			return _load_error
		return _native.call(&"describe")

## The file's bytes.
@export_storage var data := PackedByteArray():
	set(value):
		data = value
		_native = null
		emit_changed()

var _native: RefCounted
var _load_error := ""


## Why the file cannot run, as when it is damaged or of a later version; empty if it can.
func get_load_error() -> String:
	get_native()
	return _load_error


## The text that the file keeps under this name, or an empty one. The note "settings" has a line
## for each setting that it was trained with: a name, a tab and a value.
func get_note(note: String) -> String:
	return _native.call(&"get_note", note) if get_native() else ""


## The names of its actions, if the game that it was trained in named them.
func get_action_names() -> PackedStringArray:
	var names: String = _native.call(&"get_action_names") if get_native() else ""
	return names.split("\n", false)


## For the addon: the loaded form, which all agents with this policy share. It is null in a
## game that has no library.
func get_native() -> RefCounted:
	if _native == null and ClassDB.class_exists(&"TickNativePolicy"):
		_native = ClassDB.instantiate(&"TickNativePolicy")
		_load_error = _native.call(&"load", data)
	return _native
