extends RefCounted
## Chooses the key, button or axis through which an action is pressed.
##
## A "control" is an [InputEvent] that stands for one key, button or direction of an axis, and
## that says nothing yet about being pressed.

## The order in which a person would reach for an action's bindings.
const MOUSE_BEFORE_PAD: Array[String] = [
	"InputEventKey", "InputEventMouseButton", "InputEventJoypadButton", "InputEventJoypadMotion"
]
## For an agent, which does not aim the pointer: a click may land on a Control, and end there.
const PAD_BEFORE_MOUSE: Array[String] = [
	"InputEventKey", "InputEventJoypadButton", "InputEventJoypadMotion", "InputEventMouseButton"
]
## The modifier keys, each with its flag in an event.
const MODIFIERS := {
	KEY_CTRL: &"ctrl_pressed",
	KEY_ALT: &"alt_pressed",
	KEY_SHIFT: &"shift_pressed",
	KEY_META: &"meta_pressed",
}


## The action's first binding that fires none of [param avoided], or else the bare action.
static func choose(
	action: StringName, order: Array[String], avoided: Array[StringName]
) -> InputEvent:
	var others := avoided.filter(func(other: StringName) -> bool: return other != action)
	for type: String in order:
		for binding: InputEvent in InputMap.action_get_events(action):
			var control := _as_device_sends(binding) if binding.is_class(type) else null
			if control and fires(control, [action]) and not fires(control, others):
				return control
	return bare(action)


## An event that only the Input Map understands.
static func bare(action: StringName) -> InputEvent:
	var event := InputEventAction.new()
	event.action = action
	return event


## Whether the control, or a modifier key that goes with it, presses one of the actions.
static func fires(control: InputEvent, actions: Array) -> bool:
	var events: Array[InputEvent] = [control]
	events.append_array(modifiers_of(control))
	for event: InputEvent in events:
		for action: StringName in actions:
			if InputMap.has_action(action) and InputMap.event_is_action(event, action):
				# An axis also matches the action of its other direction.
				if event is not InputEventJoypadMotion or event.is_action_pressed(action):
					return true
	return false


## The keys that must be down before the control is pressed.
static func modifiers_of(control: InputEvent) -> Array[InputEvent]:
	var keys: Array[InputEvent] = []
	for code: Key in MODIFIERS:
		if control.get(MODIFIERS[code]) and control.get(&"keycode") != code:
			keys.append(key(code))
	return keys


## As on a US keyboard, where a key's code and its place are the same.
static func key(code: Key) -> InputEventKey:
	var event := InputEventKey.new()
	event.keycode = code
	event.physical_keycode = code
	event.key_label = code
	return event


# A binding names a key in one way, and may stand for every device. A device fills in all of it.
static func _as_device_sends(binding: InputEvent) -> InputEvent:
	var control: InputEvent = binding.duplicate()
	var bound_key := binding as InputEventKey
	if bound_key:
		var code := bound_key.keycode if bound_key.keycode else bound_key.physical_keycode
		control = key(code if code else bound_key.key_label)
		control.set(&"location", bound_key.location)
		if bound_key.physical_keycode:
			control.set(&"physical_keycode", bound_key.physical_keycode)
		for flag: StringName in MODIFIERS.values():
			control.set(flag, binding.get(flag))
	control.device = maxi(binding.device, 0)
	return control
