extends Node
## Notes what each way of reading input hears.

var ticks := 0
var events := []
var unhandled_keys := 0
var held := {}
var just_pressed := {}
var just_released := {}
var strength := 0.0
var pointer := Vector2.ZERO


func _init() -> void:
	name = "Ear"


func _input(event: InputEvent) -> void:
	var fields := {"type": event.get_class().trim_prefix("InputEvent")}
	for field: String in [
		"pressed",
		"keycode",
		"physical_keycode",
		"unicode",
		"ctrl_pressed",
		"shift_pressed",
		"button_index",
		"double_click",
		"relative",
		"index",
		"axis_value"
	]:
		if field in event:
			fields[field] = event.get(field)
	events.append(fields)


func _unhandled_key_input(event: InputEvent) -> void:
	unhandled_keys += int(event.is_pressed())


func _physics_process(_delta: float) -> void:
	ticks += 1
	pointer = get_viewport().get_mouse_position()
	strength = maxf(strength, Input.get_action_strength("lean"))
	for action: String in ["jump", "shoot", "dash", "lean", "save", "unbound"]:
		_count(held, action, Input.is_action_pressed(action))
		_count(just_pressed, action, Input.is_action_just_pressed(action))
		_count(just_released, action, Input.is_action_just_released(action))
	_count(held, "J", Input.is_key_pressed(KEY_J) and Input.is_physical_key_pressed(KEY_J))
	_count(held, "right button", Input.is_mouse_button_pressed(MOUSE_BUTTON_RIGHT))
	_count(held, "pad x", Input.is_joy_button_pressed(0, JOY_BUTTON_X))


func _count(counts: Dictionary, key: String, happens: bool) -> void:
	if happens:
		counts[key] = counts.get(key, 0) + 1
