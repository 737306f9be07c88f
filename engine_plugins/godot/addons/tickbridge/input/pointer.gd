extends RefCounted
## Clicks as a mouse does, so that a button that something covers is not pressed.

const TickButtons := preload("buttons.gd")
const Keys := preload("keys.gd")

const _BUTTON_CHOICES := 256
const _GRID := 16
## Choice 0 is no click. Then come the usable buttons, over and over, and then spots on the screen.
const CHOICES := 1 + _BUTTON_CHOICES + _GRID * _GRID


## The point in the game's window that a choice above 0 stands for.
## [param turn] leads on to the further buttons, where there are more than choices.
static func aim(choice: int, usable: Array[BaseButton], turn: int, root: Window) -> Vector2:
	if choice <= _BUTTON_CHOICES and not usable.is_empty():
		var first := turn * _BUTTON_CHOICES if usable.size() > _BUTTON_CHOICES else 0
		return TickButtons.screen_rect(usable[(first + choice - 1) % usable.size()]).get_center()
	var spot := (choice - 1) % (_GRID * _GRID)
	var share := (Vector2(spot % _GRID, floorf(float(spot) / _GRID)) + Vector2(0.5, 0.5)) / _GRID
	return share * root.get_visible_rect().size


static func click(point: Vector2, root: Window) -> void:
	point = root.get_final_transform() * point
	# A window that the real mouse is not over would hover nothing.
	root.notification(Node.NOTIFICATION_WM_MOUSE_ENTER)
	_queue(InputEventMouseMotion.new(), point)
	for pressed: bool in [true, false]:
		var event := InputEventMouseButton.new()
		event.button_index = MOUSE_BUTTON_LEFT
		event.button_mask = MOUSE_BUTTON_MASK_LEFT if pressed else 0
		event.pressed = pressed
		_queue(event, point)


static func _queue(event: InputEventMouse, point: Vector2) -> void:
	event.position = point
	event.global_position = point
	Keys.queue(event)
