extends RefCounted
## Turns what a person does with the real devices into steps, and tells them to the hub.
##
## The game hears them only when the hub has them performed, one tick later. So it gets exactly what
## a replay will give it.

const TickControls := preload("controls.gd")
const TickFinder := preload("finder.gd")
const TickKeys := preload("../input/keys.gd")
const TickMouse := preload("../launched/mouse.gd")
const TickPointer := preload("pointer.gd")
const TickShield := preload("shield.gd")
const TickUnderPointer := preload("under_pointer.gd")
const _HEARD := "tickbridge.driver.heard"
const _CLOSED := "tickbridge.driver.closed"
const _FINEST := 0.0001  # screen units
const _AXIS_STEP := 0.01  # A stick at rest trembles by less.

var _root := (Engine.get_main_loop() as SceneTree).root
var _bridge: Node
var _pointer: TickPointer
var _under: TickUnderPointer
var _events: Array[InputEvent] = []  # since the last tick; null for the loss of the focus
var _down := {}  # the steps that have pressed what is still down
var _told := 0


func _init(bridge: Node, shield: TickShield, finder: TickFinder, pointer: TickPointer) -> void:
	_bridge = bridge
	_pointer = pointer
	_under = TickUnderPointer.new(finder)
	TickMouse.is_in_hand = true
	shield.kept_out.connect(func(event: InputEvent) -> void: _events.append(event))
	shield.focus_lost.connect(func() -> void: _events.append(null))
	shield.on_close = func() -> void: _bridge.call(&"report_event", _CLOSED, "")


## Call it when a tick opens.
func tell(tick: int) -> void:
	for event: InputEvent in _events:
		for step: Dictionary in _hear(event) if event else _let_go():
			_told += 1  # Equal events would be merged.
			var text := JSON.stringify(step.merged({"tick": tick, "number": _told}))
			_bridge.call(&"report_event", _HEARD, text)
	_events.clear()


func _hear(event: InputEvent) -> Array:
	# Godot makes a mouse of a finger, or the reverse, and will do so again.
	if event.device == InputEvent.DEVICE_ID_EMULATION:
		return []
	if event is InputEventMouse:
		return _hear_mouse(event)
	if event is InputEventKey:
		return _hear_key(event)
	if event is InputEventScreenTouch or event is InputEventScreenDrag:
		return [_hear_finger(event)]
	if event is InputEventJoypadButton or event is InputEventJoypadMotion:
		return _hear_pad(event)
	return []


func _hear_mouse(event: InputEventMouse) -> Array:
	var motion := event as InputEventMouseMotion
	var steps := []
	if not TickPointer.is_captured():
		var point := _to_screen(event.position)
		steps.append({"do": "point", "position": _rounded(point)})
		if motion == null:
			steps[0].merge(_under.describe(point, _pointer.get_position(), event.is_pressed()))
	elif motion and motion.relative != Vector2.ZERO:
		steps.append(
			{"do": "move_by", "pixels": [motion.relative.x, motion.relative.y], "ticks": 0}
		)
	if motion:
		return steps
	var button := {"device": "mouse", "name": TickControls.name_of(event)}
	button["double"] = event.get(&"double_click")
	return steps + _switch(button, event.is_pressed())


func _hear_key(event: InputEventKey) -> Array:
	var key := {"device": "key", "name": TickControls.name_of(event)}
	if event.physical_keycode and event.physical_keycode != event.keycode:
		key["physical"] = OS.get_keycode_string(event.physical_keycode)
	if not event.pressed:
		return _switch(key, false)
	var focus := _focused_viewport().gui_get_focus_owner()
	key["into_field"] = focus is LineEdit or focus is TextEdit
	var is_printable := event.unicode >= KEY_SPACE and not event.is_command_or_control_pressed()
	if is_printable and (key["into_field"] or event.unicode != _typed_on_us_keyboard(event)):
		key["text"] = String.chr(event.unicode)
	# Text that an input method has composed comes from no key, and is never released.
	var is_composed := event.keycode == KEY_NONE and event.physical_keycode == KEY_NONE
	return _switch(key, true) + (_switch(key, false) if is_composed else [])


func _hear_finger(event: InputEvent) -> Dictionary:
	var point := _to_screen(event.get(&"position"))
	var step := {"do": "touch", "finger": event.get(&"index"), "position": _rounded(point)}
	if event is InputEventScreenTouch:
		step.merge(_under.describe(point, Vector2.INF, event.is_pressed()))
		step["position"] = step["position"] if event.is_pressed() else null
	return step


func _hear_pad(event: InputEvent) -> Array:
	var control := {
		"device": "pad_button", "name": TickControls.name_of(event), "pad": event.device
	}
	if event is InputEventJoypadButton:
		return _switch(control, event.is_pressed())
	var lean := snappedf(clampf(event.get(&"axis_value"), -1.0, 1.0), _AXIS_STEP)
	control.merge({"device": "pad_axis", "strength": lean}, true)
	if lean == _down.get(_id_of(control), {}).get("strength", 0.0):
		return []
	return _switch(control, lean != 0.0)


func _switch(control: Dictionary, is_down: bool) -> Array:
	var id := _id_of(control)
	if control["name"].is_empty() or not (is_down or _down.has(id)):
		return []
	var step := control.merged({"do": "switch", "down": is_down})
	if is_down:
		_down[id] = step
	else:  # Shift may have changed the key's name meanwhile.
		step["name"] = _down[id]["name"]
		step.erase("text")
		_down.erase(id)
	return [step]


# A window without the focus hears of no release.
func _let_go() -> Array:
	var steps := []
	for step: Dictionary in _down.values():
		steps += _switch(step.merged({"down": false, "double": false}, true), false)
	return steps


func _focused_viewport() -> Viewport:
	var windows := _root.get_embedded_subwindows().filter(
		func(window: Window) -> bool: return window.has_focus()
	)
	return windows[-1] if windows else _root


func _to_screen(pixels: Vector2) -> Vector2:
	return _root.get_final_transform().affine_inverse() * pixels


static func _rounded(point: Vector2) -> Array:
	return [snappedf(point.x, _FINEST), snappedf(point.y, _FINEST)]


static func _id_of(control: Dictionary) -> Array:
	return [control["device"], control.get("physical", control["name"]), control.get("pad", 0)]


static func _typed_on_us_keyboard(event: InputEventKey) -> int:
	var plain: InputEventKey = event.duplicate()
	plain.unicode = 0
	return TickKeys.character_of(plain)
