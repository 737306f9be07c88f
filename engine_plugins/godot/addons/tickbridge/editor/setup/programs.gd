@tool
extends RefCounted
## Where the `tickbridge` command and Python may be on this computer.

const SETTING := "tickbridge/command"
const _PLUGIN_FILE := "res://addons/tickbridge/plugin.cfg"
const _WHEEL := "res://addons/tickbridge/editor/setup/tickbridge-%s-py3-none-any.whl"
const _PYTHONS: Array[String] = [
	"python3", "python", "py", "python3.13", "python3.12", "python3.11", "python3.14"
]
# An editor that was started from the desktop lacks what a shell's profile adds to PATH.
const _USUAL_FOLDERS: Array[String] = ["~/.local/bin", "/opt/homebrew/bin"]


static func declare_setting() -> void:
	var settings := EditorInterface.get_editor_settings()
	if not settings.has_setting(SETTING):
		settings.set_setting(SETTING, "")
	settings.set_initial_value(SETTING, "", false)
	settings.add_property_info(
		{"name": SETTING, "type": TYPE_STRING, "hint": PROPERTY_HINT_GLOBAL_FILE}
	)


static func get_addon_version() -> String:
	var plugin := ConfigFile.new()
	plugin.load(_PLUGIN_FILE)
	return plugin.get_value("plugin", "version", "")


## The addon's archive brings a wheel, and `tickbridge install` does not.
static func has_wheel() -> bool:
	return FileAccess.file_exists(_WHEEL % get_addon_version())


## What pip is asked for: the addon's wheel, or else the package by name.
static func get_requirement(extras: String) -> String:
	if has_wheel():
		return "%s[%s]" % [ProjectSettings.globalize_path(_WHEEL % get_addon_version()), extras]
	return "tickbridge[%s]==%s" % [extras, get_addon_version()]


## The panel's own environment. All projects with this version of the addon share it.
static func get_own_environment() -> String:
	var data := EditorInterface.get_editor_paths().get_data_dir()
	return data.path_join("tickbridge").path_join(get_addon_version())


static func in_environment(environment: String, program: String) -> String:
	var folder := "Scripts" if OS.has_feature("windows") else "bin"
	return environment.path_join(folder).path_join(_file_of(program))


## The files that exist, in the order in which they are tried.
static func find_commands() -> PackedStringArray:
	var paths := PackedStringArray([EditorInterface.get_editor_settings().get_setting(SETTING)])
	for environment: String in [
		ProjectSettings.globalize_path("res://.venv"), get_own_environment()
	]:
		paths.append(in_environment(environment, "tickbridge"))
	return _existing(paths + _on_path("tickbridge"))


static func find_pythons() -> PackedStringArray:
	var paths := PackedStringArray()
	for python: String in _PYTHONS:
		paths.append_array(_on_path(python))
	return _existing(paths)


static func _file_of(program: String) -> String:
	return program + ".exe" if OS.has_feature("windows") else program


static func _on_path(program: String) -> PackedStringArray:
	var folders := OS.get_environment("PATH").split(
		";" if OS.has_feature("windows") else ":", false
	)
	for folder: String in _USUAL_FOLDERS:
		folders.append(folder.replace("~", OS.get_environment("HOME")))
	if OS.has_feature("macos"):
		folders.append("/usr/local/bin")
	var paths := PackedStringArray()
	for folder: String in folders:
		if folder.is_absolute_path():
			paths.append(folder.path_join(_file_of(program)))
	return paths


static func _existing(paths: PackedStringArray) -> PackedStringArray:
	var found := PackedStringArray()
	for path: String in paths:
		if path and path not in found and FileAccess.file_exists(path):
			found.append(path)
	return found
