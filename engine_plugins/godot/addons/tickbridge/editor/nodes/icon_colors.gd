@tool
extends Timer
## Godot colors an icon for the theme when it imports it. This has it do so again after a change
## between a dark theme and a light one.

const TickWidgets := preload("../panel/widgets.gd")
const _FOLDER := "res://addons/tickbridge/editor/icons"
const _KEY := "icons_are_for_dark"


func _ready() -> void:
	timeout.connect(_update)
	EditorInterface.get_base_control().theme_changed.connect(start)
	start()


func _update() -> void:
	var files := EditorInterface.get_resource_filesystem()
	if files.is_scanning():
		return
	stop()
	var is_dark := TickWidgets.color("base").get_luminance() < 0.5
	var was_dark: bool = TickWidgets.recall(_KEY, is_dark)
	TickWidgets.remember(_KEY, is_dark)
	if was_dark != is_dark:
		var is_icon := func(file: String) -> bool: return file.get_extension() == "svg"
		var icons := Array(DirAccess.get_files_at(_FOLDER)).filter(is_icon)
		files.reimport_files(icons.map(_FOLDER.path_join))
