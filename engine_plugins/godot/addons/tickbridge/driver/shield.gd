extends Node
## Keeps the real mouse, keyboard and gamepads out of a game that has a window.
##
## Godot buffers events, and hands them out between two frames. A marker at the end of each frame
## parts those that the driver and the game have queued from those that the devices add after it.

## A real device has sent this, and the game has not heard it.
signal kept_out(event: InputEvent)

const TickKeys := preload("../input/keys.gd")
const _NO_DEVICE := 0x7FFF
const _LAST_PRIORITY := 0x7FFFFFFF

var _marker := InputEventAction.new()
var _is_raised := false
var _devices := {}  # of the Input Map's bindings, while they are out of reach
var _corrections: Array[InputEvent] = []


func _init() -> void:
	name = "TickbridgeShield"  # A nameless node would shift the numbers in the game's own names.


func _ready() -> void:
	process_mode = Node.PROCESS_MODE_ALWAYS
	process_priority = _LAST_PRIORITY
	_marker.action = &"tickbridge.end_of_frame"
	DisplayServer.window_set_input_event_callback(_on_input)
	DisplayServer.window_set_window_event_callback(_on_window_event)


func _process(_delta: float) -> void:
	TickKeys.queue(_marker.duplicate())


func _exit_tree() -> void:
	DisplayServer.window_set_input_event_callback(Callable())
	DisplayServer.window_set_window_event_callback(Callable())


## Call it when a tick opens.
func lower() -> void:
	_is_raised = false
	_corrections.clear()
	for binding: InputEvent in _devices:
		binding.device = _devices[binding]
	_devices.clear()


func _on_input(event: InputEvent) -> void:
	var action := event as InputEventAction
	if action and action.action == _marker.action:
		_raise()
	elif action or not _is_raised:
		get_window().window_input.emit(event)
		get_window().push_input(event)
	elif event not in _corrections:
		_correct(event)
		kept_out.emit(event)


# Input notes an event before anyone can refuse it, and "just pressed" cannot be taken back. So
# for this while no binding matches any device.
func _raise() -> void:
	_is_raised = true
	for action: StringName in InputMap.get_actions():
		for binding: InputEvent in InputMap.action_get_events(action):
			if not _devices.has(binding):
				_devices[binding] = binding.device
				binding.device = _NO_DEVICE


# Puts a key, a button or an axis back as the driver has it, for scripts that poll.
func _correct(event: InputEvent) -> void:
	for type: String in ["Key", "MouseButton", "JoypadButton", "JoypadMotion"]:
		if event.is_class("InputEvent" + type):
			_corrections.append(TickKeys.state_of(event))
			TickKeys.queue(_corrections[-1])


# The game hears of nothing but the wish to close: not of the focus, nor of the real mouse leaving.
func _on_window_event(event: int) -> void:
	if event == DisplayServer.WINDOW_EVENT_CLOSE_REQUEST:
		get_tree().quit()
