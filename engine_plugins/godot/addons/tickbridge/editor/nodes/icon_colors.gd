@tool
extends Timer
## Godot colors an icon for the theme when it imports it. This has it do so again when the icons do
## not suit the theme.

const TickWidgets := preload("../panel/widgets.gd")
const _FOLDER := "res://addons/tickbridge/editor/icons"
const _SAMPLE := "agent.svg"
const _INKED_PLACE := Vector2(8.5, 13.5) / 16.0


func _ready() -> void:
	timeout.connect(_update)
	EditorInterface.get_base_control().theme_changed.connect(start)
	start()


func _update() -> void:
	var files := EditorInterface.get_resource_filesystem()
	if files.is_scanning():
		return
	stop()
	# A project's first import may have been under another theme, so only the icon can tell.
	var icon := (load(_FOLDER.path_join(_SAMPLE)) as Texture2D).get_image()
	var is_dark := TickWidgets.color("base").get_luminance() < 0.5
	if icon and is_dark != _is_bright(icon):
		var is_icon := func(file: String) -> bool: return file.get_extension() == "svg"
		var icons := Array(DirAccess.get_files_at(_FOLDER)).filter(is_icon)
		files.reimport_files(icons.map(_FOLDER.path_join))


static func _is_bright(icon: Image) -> bool:
	return icon.get_pixelv(Vector2i(Vector2(icon.get_size()) * _INKED_PLACE)).v > 0.5
