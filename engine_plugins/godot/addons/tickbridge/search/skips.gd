extends Node
## Keeps input away from the controls and the actions that a person has asked to skip.
##
## A skipped control is disabled only while the game takes its input events. So no click, focus or
## shortcut reaches it, and the game's other code finds it as it left it.

const Names := preload("../input/names.gd")

const _NO_DEVICE := 0x5B1D  # No event comes from it, so a binding to it never fires.
const _FIRST_PRIORITY := -0x7FFFFFFF
# The methods for a list's size, an entry's text, whether it is disabled, and to disable it.
const _ITEMS: Array[StringName] = [
	&"get_item_count", &"get_item_text", &"is_item_disabled", &"set_item_disabled"
]
const _TABS: Array[StringName] = [
	&"get_tab_count", &"get_tab_title", &"is_tab_disabled", &"set_tab_disabled"
]

## Each is a node's name, path, group or class, or the text of a control or of an entry in a list.
var names := PackedStringArray()
var actions := PackedStringArray()

var _operable: Dictionary = {}  # by node, whether it or a node above it is named; null until known
var _matched: Dictionary = {}
var _undo: Array[Callable] = []


func _enter_tree() -> void:
	process_physics_priority = _FIRST_PRIORITY
	set_physics_process(not names.is_empty())
	if names.is_empty():
		return
	get_tree().node_added.connect(_note)
	get_tree().node_removed.connect(func(node: Node) -> void: _operable.erase(node))
	get_tree().root.window_input.connect(_on_window_input)
	for node: Node in Names.all_nodes(get_tree()):
		_note(node)


# A frame's events, and the picking of areas, come before this.
func _physics_process(_delta: float) -> void:
	while not _undo.is_empty():
		(_undo.pop_back() as Callable).call()


## Call it before each input, since a game may bind keys at any time. The bindings stay listed, for
## a game that shows them.
func unbind_actions() -> void:
	for action: String in actions:
		for binding: InputEvent in InputMap.action_get_events(action):
			if binding.device != _NO_DEVICE:
				var dead: InputEvent = binding.duplicate()
				dead.device = _NO_DEVICE
				InputMap.action_erase_event(action, binding)
				InputMap.action_add_event(action, dead)


func has(node: Node) -> bool:
	if not _operable.has(node):
		return false
	if _operable[node] == null:  # A node's name and groups are often set after it is added.
		_operable[node] = _is_named(node)
	if _operable[node] or not node is Control:
		return _operable[node]
	# A drop-down's text is that of its chosen entry, and a field's is whatever was typed.
	var has_caption := node is BaseButton and not node is OptionButton
	if has_caption or node is Label or node is RichTextLabel:
		if _has_text(node, str(node.get(&"text")) if &"text" in node else ""):
			return true
	return has_caption and node.find_children("*", "Control", true, false).any(has)


func _note(node: Node) -> void:
	if node is Control or node is PopupMenu or &"input_pickable" in node:
		_operable[node] = null
	elif &"input_ray_pickable" in node:
		_operable[node] = null


# It comes before any node hears the event. One event may fill a menu that the next chooses from.
func _on_window_input(event: InputEvent) -> void:
	if not (event.is_pressed() or event is InputEventMouseButton):
		return
	for node: Node in _operable.keys():
		var is_skipped := has(node)
		if is_skipped:
			_disable(node)
		if node is PopupMenu or node is ItemList:
			_disable_entries(node, _ITEMS, is_skipped)
		elif node is TabBar:
			_disable_entries(node, _TABS, is_skipped)


func _disable(node: Node) -> void:
	if node is BaseButton:
		_change(node, &"disabled", true)
	elif node is Control:
		_change(node, &"mouse_filter", Control.MOUSE_FILTER_IGNORE)
	if node is Control:
		_change(node, &"focus_mode", Control.FOCUS_NONE)
	for property: StringName in [&"input_pickable", &"input_ray_pickable"]:
		if property in node:
			_change(node, property, false)


func _change(node: Node, property: StringName, value: Variant) -> void:
	var before: Variant = node.get(property)
	if before != value:
		node.set(property, value)
		_undo.append(_set_back.bind(node.get_instance_id(), property, before))


func _set_back(id: int, property: StringName, value: Variant) -> void:
	if is_instance_id_valid(id):
		instance_from_id(id).set(property, value)


func _disable_entries(list: Node, methods: Array[StringName], all: bool) -> void:
	for index: int in list.call(methods[0]):
		var text: String = list.call(methods[1], index)
		if (all or _has_text(list, text)) and not list.call(methods[2], index):
			list.call(methods[3], index, true)
			_undo.append(_enable_entry.bind(list.get_instance_id(), methods, index, text))


func _enable_entry(id: int, methods: Array[StringName], index: int, text: String) -> void:
	var list := instance_from_id(id)
	if list != null and index < list.call(methods[0]) and list.call(methods[1], index) == text:
		list.call(methods[3], index, false)


func _is_named(node: Node) -> bool:
	var is_named := false
	while node != null and node != get_tree().root:
		for wanted: String in names:
			if Names.matches(node, wanted):
				_note_match(wanted)
				is_named = true
		node = node.get_parent()
	return is_named


func _has_text(node: Node, text: String) -> bool:
	var has_text := false
	for wanted: String in names if text else PackedStringArray():
		if text.strip_edges().matchn(wanted) or node.tr(text).strip_edges().matchn(wanted):
			_note_match(wanted)
			has_text = true
	return has_text


func _note_match(wanted: String) -> void:
	if not _matched.has(wanted):
		_matched[wanted] = true
		get_parent().get_parent().call(&"report_event", "tickbridge.skipped", wanted)
