extends Node2D
## Five dials must be pressed in order, and each right one runs new code. The first also has a bug.

var _nothing: Node


func _ready() -> void:
	set_meta(&"depth", 0)  # No variable tells how far it is.
	for index: int in 4:
		var button := Button.new()
		button.text = "Dial %s" % "ABCD"[index]
		button.position = Vector2(20 + 120 * index, 20)
		button.pressed.connect(_turn.bind(index))
		add_child(button)


func _turn(dial: int) -> void:
	var depth: int = get_meta(&"depth")
	set_meta(&"depth", 0)
	if depth == 0 and dial == 2:
		set_meta(&"depth", 1)
		_nothing.set_name("creak")
	elif depth == 1 and dial == 0:
		set_meta(&"depth", 2)
	elif depth == 2 and dial == 3:
		set_meta(&"depth", 3)
	elif depth == 3 and dial == 1:
		set_meta(&"depth", 4)
	elif depth == 4 and dial == 1:
		_open()


func _open() -> void:
	_nothing.set_name("open")


func _never_called() -> void:
	pass
