@tool
extends EditorContextMenuPlugin
## Puts "Add a Bot to This Node" into the scene dock's menu.

signal added

const TickBotDialog := preload("bot_dialog.gd")
const _ICON := "res://addons/tickbridge/editor/icons/input_agent.svg"


func _popup_menu(paths: PackedStringArray) -> void:
	var root := EditorInterface.get_edited_scene_root()
	var node := root.get_node_or_null(paths[0]) if root and paths.size() == 1 else null
	if (node is Node2D or node is Node3D) and not node.has_method(&"_sensor_shape"):
		add_context_menu_item("Add a Bot to This Node…", _ask, load(_ICON))


func _ask(nodes: Array) -> void:
	var dialog := TickBotDialog.new(nodes[0])
	dialog.confirmed.connect(added.emit)
	EditorInterface.popup_dialog_centered(dialog)
