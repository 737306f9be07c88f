extends Node
## Keeps the real mouse, keyboard and gamepads out of a game that has a window.
##
## Godot buffers events, and hands them out between two frames. A marker at the end of each frame
## parts those that the driver and the game have queued from those that the devices add after it.

## A real device has sent this, and the game has not heard it.
signal kept_out(event: InputEvent)
signal focus_lost

const TickKeys := preload("../input/keys.gd")
const TickMouse := preload("../launched/mouse.gd")
const _INTERNAL_DEVICE := -2  # Godot shows its events to no script.
const _NO_DEVICE := 0x7FFF
const _LAST_PRIORITY := 0x7FFFFFFF

## Called when a person closes the window.
var on_close := func() -> void: get_tree().quit()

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
	for viewport: Viewport in get_tree().get_nodes_in_group(&"_picking_viewports"):
		_keep_hovering(viewport)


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


# In a tick without a mouse event, Godot would pick bodies and areas under the real cursor.
static func _keep_hovering(viewport: Viewport) -> void:
	if viewport.gui_get_hovered_control():
		return
	var motion := InputEventMouseMotion.new()
	TickKeys.fill_in_mouse(motion)
	motion.device = _INTERNAL_DEVICE
	motion.position = TickMouse.in_viewport(viewport.get_mouse_position(), viewport)
	var prints := Engine.print_error_messages
	Engine.print_error_messages = false  # It is deprecated, but nothing else passes the GUI by.
	viewport.push_unhandled_input(motion, true)
	Engine.print_error_messages = prints


# Puts a key, a button or an axis back as the driver has it, for scripts that poll.
func _correct(event: InputEvent) -> void:
	for type: String in ["Key", "MouseButton", "JoypadButton", "JoypadMotion"]:
		if event.is_class("InputEvent" + type):
			_corrections.append(TickKeys.state_of(event))
			TickKeys.queue(_corrections[-1])


# The game hears of nothing but the wish to close: not of the focus, nor of the real mouse leaving.
func _on_window_event(event: int) -> void:
	if event == DisplayServer.WINDOW_EVENT_CLOSE_REQUEST:
		on_close.call()
	elif event == DisplayServer.WINDOW_EVENT_FOCUS_OUT:
		focus_lost.emit()
