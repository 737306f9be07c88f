@tool
extends Node
## Adds all that the addon shows in the editor. Nothing in this folder is part of a game.

const TickAgentInspector := preload("nodes/agent_inspector.gd")
const TickBotMenu := preload("nodes/bot_menu.gd")
const TickDockWarnings := preload("nodes/dock_warnings.gd")
const TickIconColors := preload("nodes/icon_colors.gd")
const TickLevelOverlay := preload("panel/level_overlay.gd")
const TickPanel := preload("panel/panel.gd")
const TickPolicyInspector := preload("nodes/policy_inspector.gd")
const TickPrograms := preload("setup/programs.gd")
const _TEMPLATES := "res://addons/tickbridge/editor/script_templates"

var _plugin: EditorPlugin
var _warnings := TickDockWarnings.new()
var _overlay := TickLevelOverlay.new()
var _bot_menu := TickBotMenu.new()
var _inspectors: Array[EditorInspectorPlugin] = []
var _panel: TickPanel


func _init(plugin: EditorPlugin) -> void:
	_plugin = plugin
	_inspectors.assign([TickAgentInspector.new(_warnings), TickPolicyInspector.new(_warnings)])
	add_child(_warnings)
	add_child(_overlay)
	add_child(TickIconColors.new())


func _ready() -> void:
	TickPrograms.declare_setting()
	for inspector: EditorInspectorPlugin in _inspectors:
		_plugin.add_inspector_plugin(inspector)
	_plugin.add_context_menu_plugin(EditorContextMenuPlugin.CONTEXT_SLOT_SCENE_TREE, _bot_menu)
	_plugin.set_force_draw_over_forwarding_enabled()
	_overlay.changed.connect(_plugin.update_overlays)
	_panel = TickPanel.new(_overlay)
	_plugin.add_control_to_bottom_panel(_panel, "tickbridge")
	for listener: Callable in [_warnings.check_soon, _overlay.update, _panel.open_page]:
		_plugin.scene_changed.connect(listener.unbind(1))
	_plugin.scene_saved.connect(_panel.open_page.unbind(1), CONNECT_DEFERRED)
	_plugin.resource_saved.connect(_warnings.check_soon.unbind(1))
	_bot_menu.added.connect(_show_training)
	if DisplayServer.get_name() != "headless":
		_offer_templates()


func _exit_tree() -> void:
	for inspector: EditorInspectorPlugin in _inspectors:
		_plugin.remove_inspector_plugin(inspector)
	_plugin.remove_context_menu_plugin(_bot_menu)
	_plugin.remove_control_from_bottom_panel(_panel)
	_panel.free()


func draw_over_2d(canvas: Control) -> void:
	_overlay.draw_2d(canvas)


func show_panel() -> void:
	_plugin.make_bottom_panel_item_visible(_panel)


func _show_training() -> void:
	_panel.show_page("Train")
	show_panel()


# A project has only one folder of templates, which is the user's. So these go among the editor's.
func _offer_templates() -> void:
	var target := EditorInterface.get_editor_paths().get_config_dir().path_join("script_templates")
	for base: String in DirAccess.get_directories_at(_TEMPLATES):
		var source := FileAccess.get_file_as_string(_TEMPLATES.path_join(base + "/tickbridge.gd"))
		source = source.replace("extends " + base, "extends _BASE_")
		var path := target.path_join(base + "/tickbridge.gd")
		DirAccess.make_dir_recursive_absolute(path.get_base_dir())
		var file := FileAccess.open(path, FileAccess.WRITE)
		if file:
			file.store_string(source)
