extends RefCounted
## Presses and releases keys, buttons and axes, with the events that the devices send.
##
## The events wait in Godot's buffer until the next frame begins. An action that is pressed within a
## tick would be held in that tick but "just pressed" only in the next, which no real key is.

const TickBindings := preload("bindings.gd")
## What a US keyboard types with Shift, and below, the keys that it is on.
const SHIFTED := '~!@#$%^&*()_+{}|:"<>?'
const UNSHIFTED := "`1234567890-=[]\\;',./"

## Where the last queued event has put the pointer, in the window's pixels.
static var pointer := Vector2.ZERO
## The mouse buttons that are down.
static var button_mask := 0
static var _down := {}  # controls, by `id_of`
static var _modifiers_of := {}  # by `id_of`: the keys that went down for that control alone

## If false, actions are sent bare, as they were when older recordings were made.
var uses_bindings := true

var _held := {}  # controls, by action


## Holds each action whose choice is not 0, and releases the others. A binding that two of them
## share is not used, so that each stays a choice of its own.
func hold(actions: Array[StringName], choices: PackedInt32Array) -> void:
	for index: int in actions.size():
		var action := actions[index]
		if choices[index] == 0:
			if _held.has(action):
				release(_held[action])
				_held.erase(action)
		elif not _held.has(action):
			_held[action] = _choose(action, actions)
			press(_held[action])
		elif not Input.is_action_pressed(action) and not _is_cancelled(_held[action]):
			press(_held[action])  # A window that loses the focus releases everything.


## The game hears of it at once, and so also of any press that was still waiting.
func release_now() -> void:
	if _release_held():
		Input.flush_buffered_events()


## For a node that is leaving the tree: the game must not change its scene in the middle of that.
func release_soon() -> void:
	if _release_held():
		Input.flush_buffered_events.call_deferred()


## Presses a control, as bindings.gd describes them, after the modifier keys that it asks for.
static func press(control: InputEvent) -> void:
	var id := id_of(control)
	for modifier: InputEvent in TickBindings.modifiers_of(control):
		if not _down.has(id_of(modifier)):
			_modifiers_of.get_or_add(id, []).append(modifier)
			press(modifier)
	_down[id] = control
	queue(state_of(control))


static func release(control: InputEvent) -> void:
	var id := id_of(control)
	if not _down.erase(id):
		return
	queue(state_of(control))
	for modifier: InputEvent in _modifiers_of.get(id, []):
		release(modifier)
	_modifiers_of.erase(id)


static func is_down(control: InputEvent) -> bool:
	return _down.has(id_of(control))


## The controls that are down.
static func held() -> Array:
	return _down.values()


## Hands any event to the game at the start of the next frame.
static func queue(event: InputEvent) -> void:
	var accumulates := Input.use_accumulated_input
	Input.use_accumulated_input = true
	Input.parse_input_event(event)
	Input.use_accumulated_input = accumulates


## The event that tells whether the control is down, or how far its axis leans.
static func state_of(control: InputEvent) -> InputEvent:
	var event: InputEvent = control.duplicate()
	var is_held := is_down(control)
	if event is InputEventJoypadMotion:
		event.set(&"axis_value", _lean(control))
		return event
	event.set(&"pressed", is_held)
	if event is InputEventAction and not is_held:
		event.set(&"strength", 0.0)
	elif event is InputEventMouseButton:
		var bit: int = 1 << (event.get(&"button_index") - 1)
		button_mask = button_mask | bit if is_held else button_mask & ~bit
		event.set(&"double_click", is_held and control.get(&"double_click"))
		fill_in_mouse(event)
	elif event is InputEventKey:
		_fill_in_modifiers(event)
		event.set(&"unicode", character_of(event) if is_held else 0)
	return event


static func fill_in_mouse(event: InputEventMouse) -> void:
	_fill_in_modifiers(event)
	event.position = pointer
	event.global_position = pointer
	event.button_mask = button_mask


static func id_of(control: InputEvent) -> String:
	if control is InputEventKey:
		return "key %d" % control.get(&"keycode")
	if control is InputEventMouseButton:
		return "mouse %d" % control.get(&"button_index")
	if control is InputEventJoypadButton:
		return "pad %d %d" % [control.device, control.get(&"button_index")]
	if control is InputEventJoypadMotion:
		return _axis_id(control, control.get(&"axis_value") > 0.0)
	return "action %s" % control.get(&"action")


## What the key types, with its modifiers.
static func character_of(event: InputEventKey) -> int:
	if event.unicode or event.keycode == KEY_NONE:
		return event.unicode
	if event.ctrl_pressed or event.meta_pressed or event.keycode >= KEY_SPECIAL:
		return 0
	var typed := String.chr(event.keycode)
	if not event.shift_pressed:
		return typed.to_lower().unicode_at(0)
	return SHIFTED.unicode_at(UNSHIFTED.find(typed)) if typed in UNSHIFTED else event.keycode


# Returns whether there was any.
func _release_held() -> bool:
	var controls := _held.values()
	_held.clear()
	for control: InputEvent in controls:
		release(control)
	return not controls.is_empty()


func _choose(action: StringName, actions: Array[StringName]) -> InputEvent:
	if not uses_bindings:
		return TickBindings.bare(action)
	# Nor may it fire an action that the agent was not given, such as the one that pauses.
	var avoided: Array[StringName] = actions.duplicate()
	for other: StringName in InputMap.get_actions():
		if not other.begins_with("ui_"):
			avoided.append(other)
	return TickBindings.choose(action, TickBindings.PAD_BEFORE_MOUSE, avoided)


static func _axis_id(control: InputEvent, is_positive: bool) -> String:
	return "axis %d %d %s" % [control.device, control.get(&"axis"), is_positive]


# The two directions of an axis cancel out.
static func _lean(control: InputEvent) -> float:
	var lean := 0.0
	for is_positive: bool in [true, false]:
		var direction: InputEventJoypadMotion = _down.get(_axis_id(control, is_positive))
		lean += direction.axis_value if direction else 0.0
	return lean


static func _is_cancelled(control: InputEvent) -> bool:
	return control is InputEventJoypadMotion and _lean(control) == 0.0


static func _fill_in_modifiers(event: InputEventWithModifiers) -> void:
	for code: Key in TickBindings.MODIFIERS:
		var is_own: bool = event.get(&"keycode") == code
		event.set(TickBindings.MODIFIERS[code], _down.has("key %d" % code) and not is_own)
