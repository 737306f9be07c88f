extends Control
## Is sound, but fails if it is asked for a property early, and has a freed object as a key.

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


func _get(property: StringName) -> Variant:
	return _settings["known"].get(property) if is_inside_tree() else null
