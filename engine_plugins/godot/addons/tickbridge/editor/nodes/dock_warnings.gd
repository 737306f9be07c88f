@tool
extends Node
## Checks the open scene's agents after each change, and marks the broken ones in the scene dock.
##
## Godot asks only tool scripts for their warnings, and an agent's script is rarely one. So this
## adds the same triangle to the dock's rows by itself.

signal checked

const TickAgentWarnings := preload("agent_warnings.gd")
const TickWidgets := preload("../panel/widgets.gd")
const _BUTTON := 7401  # far from the ids of the dock's own buttons
const _ICONS: Array[String] = ["NodeWarning", "NodeWarnings2", "NodeWarnings3", "NodeWarnings4Plus"]
const _DELAY_SECONDS := 0.4
const _MSEC_A_FRAME := 8

var _delay := Timer.new()
var _tree: Tree
var _unchecked: Array[int] = []  # agents' instance ids
var _texts := {}  # by instance id: empty for an agent that is sound, but may still have a triangle
var _counts := {}


func _init() -> void:
	_delay.one_shot = true
	_delay.timeout.connect(_begin_checking)
	add_child(_delay)


func _ready() -> void:
	set_process(false)
	for dock: Node in EditorInterface.get_base_control().find_children(
		"*", "SceneTreeDock", true, false
	):
		for tree: Tree in dock.find_children("*", "Tree", true, false):
			if (
				tree.get_parent().is_class("SceneTreeEditor")
				and tree.get_window() == dock.get_window()
			):
				_tree = tree
	if _tree:
		# The dock clears a row's buttons whenever it updates the row.
		_tree.draw.connect(_mark, CONNECT_DEFERRED)
		_tree.button_clicked.connect(_explain)
	var history := EditorInterface.get_editor_undo_redo()
	var files := EditorInterface.get_resource_filesystem()
	for change: Signal in [
		history.history_changed, history.version_changed, files.filesystem_changed
	]:
		change.connect(check_soon)
	ProjectSettings.settings_changed.connect(check_soon)
	get_tree().node_added.connect(_note_node)
	check_soon()


func _exit_tree() -> void:
	for id: int in _texts:
		_texts[id] = ""
	_mark()


func _process(_delta: float) -> void:
	var deadline := Time.get_ticks_msec() + _MSEC_A_FRAME
	while _unchecked and Time.get_ticks_msec() < deadline:
		_check(_unchecked.pop_back())
	_mark()
	if _unchecked.is_empty():
		set_process(false)
		checked.emit()


func check_soon() -> void:
	if is_inside_tree():
		_delay.start(_DELAY_SECONDS)


func _note_node(node: Node) -> void:
	if node.get_script() != null and node.is_part_of_edited_scene():
		check_soon()


func _begin_checking() -> void:
	_unchecked.assign(_texts.keys())  # One of these may no longer be an agent.
	for agent: Node in TickAgentWarnings.find_agents(EditorInterface.get_edited_scene_root()):
		if agent.get_instance_id() not in _texts:
			_unchecked.append(agent.get_instance_id())
	set_process(true)


func _check(id: int) -> void:
	var agent := instance_from_id(id) as Node
	var warnings := PackedStringArray()
	if agent and agent.is_inside_tree() and agent.has_method(&"_tickbridge_join"):
		if (agent.get_script() as Script).is_tool():
			agent.update_configuration_warnings()
		elif _find_row(agent):
			warnings = TickAgentWarnings.find(agent)
	if warnings or id in _texts:
		_texts[id] = "•  " + "\n•  ".join(warnings) if warnings else ""
		_counts[id] = warnings.size()


func _mark() -> void:
	for id: int in _texts.keys():
		var row := _find_row(instance_from_id(id) as Node)
		var index := row.get_button_by_id(0, _BUTTON) if row else -1
		var tip: String = "Node configuration warning:\n" + _texts[id]
		if index >= 0 and row.get_button_tooltip_text(0, index) == tip:
			continue
		if index >= 0:
			row.erase_button(0, index)
		if _texts[id].is_empty():
			_texts.erase(id)
			_counts.erase(id)
		elif row:
			var icon := TickWidgets.icon(_ICONS[mini(_counts[id], _ICONS.size()) - 1])
			row.add_button(0, icon, _BUTTON, false, tip)


# Each row holds its node's path.
func _find_row(node: Node) -> TreeItem:
	if not (is_instance_valid(_tree) and node and node.is_inside_tree()):
		return null
	var path := str(node.get_path()) + "/"
	var row := _tree.get_root()
	while row != null:
		var own := str(row.get_metadata(0)) + "/"
		if own == path:
			return row
		row = row.get_first_child() if path.begins_with(own) else row.get_next()
	return null


# The dock's own buttons may have freed the row by now.
func _explain(row: Variant, column: int, button: int, _mouse_button: int) -> void:
	if button == _BUTTON:
		var index: int = row.get_button_by_id(column, button)
		TickWidgets.tell(
			EditorInterface.get_base_control(), row.get_button_tooltip_text(column, index)
		)
