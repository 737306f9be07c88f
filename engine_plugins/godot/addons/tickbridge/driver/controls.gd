extends RefCounted
## Turns the names of keys, buttons, axes and actions into controls, as bindings.gd describes them.

const TickBindings := preload("../input/bindings.gd")
const TickKeys := preload("../input/keys.gd")
const TickProblem := preload("problem.gd")
const _MOUSE_BUTTONS := {
	"left": MOUSE_BUTTON_LEFT,
	"right": MOUSE_BUTTON_RIGHT,
	"middle": MOUSE_BUTTON_MIDDLE,
	"wheel_up": MOUSE_BUTTON_WHEEL_UP,
	"wheel_down": MOUSE_BUTTON_WHEEL_DOWN,
	"wheel_left": MOUSE_BUTTON_WHEEL_LEFT,
	"wheel_right": MOUSE_BUTTON_WHEEL_RIGHT,
	"back": MOUSE_BUTTON_XBUTTON1,
	"forward": MOUSE_BUTTON_XBUTTON2,
}
# In the order of JoyButton, and of JoyAxis.
const _PAD_BUTTONS := (
	"a,b,x,y,back,guide,start,left_stick,right_stick,left_shoulder,right_shoulder,dpad_up,"
	+ "dpad_down,dpad_left,dpad_right,misc1,paddle1,paddle2,paddle3,paddle4,touchpad"
)
const _PAD_AXES := "left_x,left_y,right_x,right_y,trigger_left,trigger_right"
const _MODIFIER_NAMES := {
	"ctrl": KEY_CTRL,
	"control": KEY_CTRL,
	"shift": KEY_SHIFT,
	"alt": KEY_ALT,
	"option": KEY_ALT,
	"meta": KEY_META,
	"command": KEY_META,
}
const _SPECIAL_KEYS := 256  # Godot's codes above KEY_SPECIAL end before this.


## A control or a problem. [param input] has a `device`, a `name`, a `strength` and a `pad`.
static func find(input: Dictionary) -> Object:
	var name: String = input["name"]
	match input["device"]:
		"key":
			return key(name)
		"mouse":
			return mouse_button(name)
		"action":
			return action(name, input["strength"])
	var is_axis: bool = input["device"] == "pad_axis"
	var names := (_PAD_AXES if is_axis else _PAD_BUTTONS).split(",")
	if name.to_lower() not in names:
		return _unknown("gamepad axis" if is_axis else "gamepad button", name, names)
	var control: InputEvent = (
		InputEventJoypadMotion.new() if is_axis else InputEventJoypadButton.new()
	)
	control.device = input["pad"]
	control.set(&"axis" if is_axis else &"button_index", names.find(name.to_lower()))
	control.set(&"axis_value", input["strength"])
	return control


## The name by which [method find] knows the control that has sent this event, or an empty one.
static func name_of(event: InputEvent) -> String:
	if event is InputEventKey:
		var code: Key = event.keycode if event.keycode else event.physical_keycode
		if event.keycode == KEY_NONE and event.unicode:
			return String.chr(event.unicode)
		if code == KEY_META:  # Godot calls it otherwise on each system.
			return "Meta"
		var name := OS.get_keycode_string(code)
		return name if code and key(name) is InputEvent else ""
	if event is InputEventMouseButton:
		var button: Variant = _MOUSE_BUTTONS.find_key(event.button_index)
		return button if button else ""
	var is_axis := event is InputEventJoypadMotion
	var names := (_PAD_AXES if is_axis else _PAD_BUTTONS).split(",")
	var index: int = event.get(&"axis" if is_axis else &"button_index")
	return names[index] if index < names.size() else ""


## For a keyboard with another layout: puts the key in another place, or has it type another text.
static func lay_out(control: InputEventKey, physical: String, text: String) -> Object:
	var place := key(physical) if physical else control
	if place is TickProblem:
		return place
	if physical and control.keycode == KEY_NONE:
		control.keycode = String.chr(control.unicode).to_upper().unicode_at(0) as Key
	control.physical_keycode = place.get(&"physical_keycode")
	if text:
		control.unicode = text.unicode_at(0)
	return control


## Such as "Enter", "a" or "Ctrl+Shift+S".
static func key(chord: String) -> Object:
	var name := _last_of(chord)
	var code: Key = _MODIFIER_NAMES.get(name.to_lower(), KEY_NONE)
	if name.length() == 1:
		var is_foreign := name.unicode_at(0) > KEY_ASCIITILDE  # Shift cannot make its capital.
		return _with_modifiers(character(name if is_foreign else name.to_lower()), chord)
	if code == KEY_NONE and name:
		code = OS.find_keycode_from_string(name)
	if code == KEY_NONE:
		var codes := (
			range(KEY_SPACE, KEY_ASCIITILDE) + range(KEY_ESCAPE, KEY_SPECIAL + _SPECIAL_KEYS)
		)
		return _unknown("key", name, codes.map(OS.get_keycode_string))
	return _with_modifiers(TickBindings.key(code), chord)


## The key that types it. A character that a US keyboard lacks comes with no key's code.
static func character(typed: String) -> InputEventKey:
	if typed in ["\n", "\t"]:
		return TickBindings.key(KEY_ENTER if typed == "\n" else KEY_TAB)
	if typed.unicode_at(0) > KEY_ASCIITILDE:
		var foreign := TickBindings.key(KEY_NONE)
		foreign.unicode = typed.unicode_at(0)
		return foreign
	var shifted := TickKeys.SHIFTED.find(typed)
	var on_key := TickKeys.UNSHIFTED[shifted] if shifted >= 0 else typed.to_upper()
	var control := TickBindings.key(on_key.unicode_at(0) as Key)
	control.shift_pressed = shifted >= 0 or typed != typed.to_lower()
	return control


## Such as "left" or "Shift+right".
static func mouse_button(chord: String) -> Object:
	var name := _last_of(chord)
	if name.to_lower() not in _MOUSE_BUTTONS:
		return _unknown("mouse button", name, _MOUSE_BUTTONS.keys())
	var control := InputEventMouseButton.new()
	control.button_index = _MOUSE_BUTTONS[name.to_lower()]
	return _with_modifiers(control, chord)


## Of several bindings, one that fires none of the game's other actions goes first. Only an axis
## can be pressed in part.
static func action(name: String, strength: float = 1.0) -> Object:
	var actions := InputMap.get_actions()
	var own := actions.filter(func(each: StringName) -> bool: return not each.begins_with("ui_"))
	if not InputMap.has_action(name):
		return _unknown("action", name, own + actions)
	var order := TickBindings.MOUSE_BEFORE_PAD.slice(0 if strength == 1.0 else -1)
	var control := TickBindings.choose(name, order, own)
	if control is InputEventAction:
		control = TickBindings.choose(name, order, [])
	if control is InputEventJoypadMotion and strength < 1.0:
		var lean := lerpf(InputMap.action_get_deadzone(name), 1.0, strength)
		control.set(&"axis_value", signf(control.get(&"axis_value")) * lean)
	control.set(&"strength", strength)
	return control


static func _last_of(chord: String) -> String:
	return "+" if chord == "+" or chord.ends_with("++") else chord.split("+")[-1]


static func _with_modifiers(control: InputEvent, chord: String) -> Object:
	for name: String in chord.trim_suffix(_last_of(chord)).split("+", false):
		if name.to_lower() not in _MODIFIER_NAMES:
			return _unknown("modifier", name, ["Ctrl", "Shift", "Alt", "Meta"])
		control.set(TickBindings.MODIFIERS[_MODIFIER_NAMES[name.to_lower()]], true)
	return control


static func _unknown(kind: String, name: String, known: Array) -> Object:
	return TickProblem.new('there is no %s "%s"' % [kind, name]).among(name, known).final()
