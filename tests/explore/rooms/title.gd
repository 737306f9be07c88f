extends Control
## A screen that moves by itself and has a dead button. With "counts", clicks change a variable.

var _clicks := [0]
var _spinner := Node2D.new()


func _ready() -> void:
	add_child(_spinner)
	var button := Button.new()
	button.text = "Los"
	button.tooltip_text = "Nothing is connected."
	button.size = Vector2(600, 400)
	add_child(button)
	if "counts" in OS.get_cmdline_user_args():
		button.pressed.connect(func() -> void: _clicks[0] += 1)


func _process(delta: float) -> void:
	_spinner.rotation += delta * randf()
