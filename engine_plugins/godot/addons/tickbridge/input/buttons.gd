extends RefCounted
## Keeps track of a game's buttons, and presses the one that starts it.

const Names := preload("names.gd")

const _STARTS := "start,play,begin,new game,singleplayer,single player"
# "Quit play" and "Delete save and start" are not the start button.
const _NOT_STARTS := "quit,exit,delete,erase,wipe"

## Says whether a button is one that must not be pressed.
var is_skipped := func(_button: BaseButton) -> bool: return false

var _all: Array[BaseButton] = []
var _just_pressed := 0


func watch(tree: SceneTree) -> void:
	if tree.node_added.is_connected(_note):
		return
	tree.node_added.connect(_note)
	tree.node_removed.connect(_forget)
	for node: Node in Names.all_nodes(tree):
		_note(node)


## Those that a person could press now.
func usable() -> Array[BaseButton]:
	var found: Array[BaseButton] = []
	for button: BaseButton in _all:
		if button.is_visible_in_tree() and not button.disabled and button.can_process():
			if button.get_window().visible:
				found.append(button)
	return found


## Where the control is in the game's window, also from within a dialog.
static func screen_rect(control: Control) -> Rect2:
	var rect := control.get_global_transform_with_canvas() * Rect2(Vector2.ZERO, control.size)
	var window := control.get_window()
	if window.is_embedded():
		rect.position += Vector2(window.position)
	return rect


## Presses the button of this name or text, or with none, the first that says that it starts.
func press_start(wanted: String) -> void:
	for button: BaseButton in usable():
		if _is_named(button, wanted) if wanted else _is_start(button):
			if is_skipped.call(button):
				continue
			if button.get_instance_id() == _just_pressed:
				return  # It may stay while the menu fades, or be a part of the game's screen.
			_just_pressed = button.get_instance_id()
			button.button_down.emit()
			button.pressed.emit()
			button.button_up.emit()
			return
	_just_pressed = 0


func _note(node: Node) -> void:
	if node is BaseButton:
		_all.append(node)


func _forget(node: Node) -> void:
	if node is BaseButton:
		_all.erase(node)


static func _is_named(button: BaseButton, wanted: String) -> bool:
	return Names.matches(button, wanted) or str(button.get(&"text")) == wanted


static func _is_start(button: BaseButton) -> bool:
	return _says(button, _STARTS) and not (button is LinkButton or _says(button, _NOT_STARTS))


static func _says(button: BaseButton, phrases: String) -> bool:
	return Names.has_words("%s %s" % [button.name, button.get(&"text")], phrases)
