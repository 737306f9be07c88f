@tool
extends EditorPlugin
## Adds the autoload, the project settings and the inspector's warnings.

const Settings := preload("settings.gd")
const WarningsInspector := preload("warnings_inspector.gd")
const AUTOLOAD_NAME := "TickBridge"
const AUTOLOAD_PATH := "res://addons/tickbridge/tick_bridge.gd"

var _inspector := WarningsInspector.new()


func _enter_tree() -> void:
	Settings.declare()
	add_inspector_plugin(_inspector)


func _exit_tree() -> void:
	remove_inspector_plugin(_inspector)


func _enable_plugin() -> void:
	if not ProjectSettings.has_setting("autoload/" + AUTOLOAD_NAME):
		add_autoload_singleton(AUTOLOAD_NAME, AUTOLOAD_PATH)


func _disable_plugin() -> void:
	remove_autoload_singleton(AUTOLOAD_NAME)
