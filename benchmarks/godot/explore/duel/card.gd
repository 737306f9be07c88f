extends ColorRect
## A card is dragged with the left button, and examined with the right one.

signal dropped(at: Vector2)
signal examined

var _home := Vector2.INF


func _gui_input(event: InputEvent) -> void:
	var click := event as InputEventMouseButton
	if click and click.button_index == MOUSE_BUTTON_RIGHT and click.pressed:
		examined.emit()
	elif click and click.button_index == MOUSE_BUTTON_LEFT:
		if click.pressed:
			_home = position
		elif _home.is_finite():
			position = _home
			_home = Vector2.INF
			dropped.emit(click.global_position)
	elif event is InputEventMouseMotion and _home.is_finite():
		position += (event as InputEventMouseMotion).relative
