@tool
extends EditorPlugin
## Adds the autoload, the project settings, the export option and the editor's tools.

const ExportPlugin := preload("export_plugin.gd")
const StandIns := preload("no_library/stand_ins.gd")
const Settings := preload("settings.gd")
const AUTOLOAD_NAME := "TickBridge"
const AUTOLOAD_PATH := "res://addons/tickbridge/tick_bridge.gd"
const _TOOLS := "res://addons/tickbridge/editor/editor_tools.gd"
const _LEAST_FOR_TOOLS := 0x040400  # Godot 4.4 has the context menus and pipes that they need.
const _OLD_PREFIX := "tickbridge_"
const _NO_LIBRARY := (
	"tickbridge has no library for this system, so no hub or policy can play here."
	+ " Run `tickbridge install` on this project, then reload it."
)

var _export := ExportPlugin.new()
var _tools: Node


func _enter_tree() -> void:
	Settings.declare()
	add_export_plugin(_export)
	scene_changed.connect(_migrate_prefixed_members)
	# Godot adds and removes such loaders by itself, but too late for a new project's first scan.
	ResourceLoader.add_resource_format_loader(TickPolicyLoader.new())
	if not StandIns.has_library():
		push_warning(_NO_LIBRARY)
	if StandIns.update_in_editor():
		_rescan()
	if Engine.get_version_info()["hex"] >= _LEAST_FOR_TOOLS:
		_tools = load(_TOOLS).new(self)
		add_child(_tools)


func _exit_tree() -> void:
	if _tools:
		_tools.queue_free()
	remove_export_plugin(_export)
	scene_changed.disconnect(_migrate_prefixed_members)


func _forward_canvas_force_draw_over_viewport(canvas: Control) -> void:
	_tools.call(&"draw_over_2d", canvas)


func _enable_plugin() -> void:
	if not ProjectSettings.has_setting("autoload/" + AUTOLOAD_NAME):
		add_autoload_singleton(AUTOLOAD_NAME, AUTOLOAD_PATH)
	_put_autoload_first()
	if _tools and DisplayServer.get_name() != "headless":
		_tools.call_deferred(&"show_panel")


func _disable_plugin() -> void:
	remove_autoload_singleton(AUTOLOAD_NAME)


# Moves `tickbridge_team` to `team` and so on, so that the inspector shows what the game will use.
# It goes by the file, because what a node takes from another scene is that scene's to move.
func _migrate_prefixed_members(root: Node) -> void:
	if root == null or not ResourceLoader.exists(root.scene_file_path, "PackedScene"):
		return
	var state := (load(root.scene_file_path) as PackedScene).get_state()
	for index: int in state.get_node_count():
		var node := root.get_node_or_null(state.get_node_path(index))
		# An agent that still declares a `team` of its own does not compile, and so has no methods.
		if node == null or not node.has_method(&"_tickbridge_join"):
			continue
		for property: int in state.get_node_property_count(index):
			var old := String(state.get_node_property_name(index, property))
			var current := old.trim_prefix(_OLD_PREFIX)
			if old != current and current in node and node.get(old) != null:
				node.set(current, node.get(old))
				node.set(old, null)


func _rescan() -> void:
	var files := EditorInterface.get_resource_filesystem()
	if files.is_scanning():
		await files.filesystem_changed
	files.scan()


# An autoload before it would miss the hub's seed, and its errors would go unreported.
func _put_autoload_first() -> void:
	var ours := "autoload/" + AUTOLOAD_NAME
	var settings: Array[String] = [ours]
	var orders: Array[int] = []
	for property: Dictionary in ProjectSettings.get_property_list():
		var setting: String = property["name"]
		if setting.begins_with("autoload/"):
			orders.append(ProjectSettings.get_order(setting))
			if setting != ours:
				settings.append(setting)
	for index: int in orders.size():
		ProjectSettings.set_order(settings[index], orders[index])
	ProjectSettings.save()
