extends Control
## Is sound, but fails if it is asked for a property early. It has a freed object as a key, a list
## with no entries, and an eyedropper.

var scores := {"first": 1}
var presses := 0
var _settings := {}


func _ready() -> void:
	_settings["known"] = {}
	var ghost := Node.new()
	scores[ghost] = 2
	scores["last"] = 3
	ghost.free()
	var button := Button.new()
	button.text = "Go"
	button.pressed.connect(func() -> void: presses += 1)
	add_child(button)
	var picker := ColorPicker.new()
	for part: String in ["color_modes", "sliders", "hex", "presets"]:
		picker.set(part + "_visible", false)
	for control: Control in [OptionButton.new(), picker]:
		control.position.x = 100 * get_child_count()
		add_child(control)


func _get(property: StringName) -> Variant:
	return _settings["known"].get(property) if is_inside_tree() else null
