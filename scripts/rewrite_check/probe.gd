extends Node
## Plays a project for a few seconds with fixed input, and prints a digest of all that it can see.

const Chance := preload("res://addons/tickbridge/launched/chance.gd")
const Clock := preload("res://addons/tickbridge/launched/clock.gd")
const LaunchedGame := preload("res://addons/tickbridge/launched/launched_game.gd")
const Overlay := preload("res://addons/tickbridge/launched/overlay.gd")
const TICKS := 120

var _input := RandomNumberGenerator.new()
var _actions := InputMap.get_actions().filter(_is_own)
var _state := []


func _init() -> void:
	process_mode = Node.PROCESS_MODE_ALWAYS
	Overlay.new().mount(self)
	LaunchedGame.update_navigation_in_step()
	seed(1)
	_input.seed = 1
	Chance.follow(1)
	Clock.follow(1, true)


func _process(_delta: float) -> void:
	var frame := Engine.get_process_frames()
	if frame % 10 == 5 and _actions:
		var event := InputEventAction.new()
		event.action = _actions[_input.randi() % _actions.size()]
		event.pressed = not Input.is_action_pressed(event.action)
		Input.parse_input_event(event)
	if frame == TICKS:
		get_tree().quit()


# The game may have quit by itself.
func _exit_tree() -> void:
	for path: String in OS.get_cmdline_user_args():
		print("probe loads ", path, " ", _loads(path))


func _physics_process(_delta: float) -> void:
	if Engine.get_physics_frames() % 30 == 0:
		_state.clear()
		_note(get_tree().root)
		print("probe state ", _state.size(), " ", str(_state).md5_text())


func _note(node: Node) -> void:
	_state.append([node.get_class(), node.get(&"transform"), node.get(&"visible")])
	if node.get_script() and node != self:
		for property: Dictionary in (node.get_script() as Script).get_script_property_list():
			var value: Variant = node.get(property["name"])
			if typeof(value) < TYPE_RID:
				_state.append(value)
	for child: Node in node.get_children():
		_note(child)


static func _loads(path: String) -> bool:
	var loaded := load(path)
	return loaded != null and (not (loaded is Script) or (loaded as Script).can_instantiate())


static func _is_own(action: StringName) -> bool:
	return not action.begins_with("ui_")
