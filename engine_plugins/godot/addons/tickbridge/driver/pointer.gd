extends RefCounted
## Moves the mouse and fingers. Points are in the screen's units.

const TickKeys := preload("../input/keys.gd")
const TickMouse := preload("../launched/mouse.gd")

var _root := (Engine.get_main_loop() as SceneTree).root
var _fingers := {}  # where each touches, in the window's pixels
var _delivered := Vector2.ZERO


func _init() -> void:
	TickMouse.position = _delivered  # From now on the real cursor does not count.
	_root.window_input.connect(_on_delivered)


static func is_captured() -> bool:
	return TickMouse.mode == Input.MOUSE_MODE_CAPTURED


static func is_tooltip(window: Window) -> bool:
	return window.unfocusable and window.mouse_passthrough


func get_position() -> Vector2:
	catch_up()
	return _root.get_final_transform().affine_inverse() * TickKeys.pointer


func is_at(point: Vector2) -> bool:
	catch_up()
	return _to_pixels(point) == TickKeys.pointer


## Takes over what the game has done to the pointer: it may have warped or captured it.
func catch_up() -> void:
	if is_captured():
		TickKeys.pointer = Vector2(_root.size) / 2.0
	elif TickMouse.position != _delivered:
		_delivered = TickMouse.position
		TickKeys.pointer = _delivered


func move_to(point: Vector2) -> void:
	catch_up()
	move_by(_to_pixels(point) - TickKeys.pointer)


## In the window's pixels, as a mouse counts them. A captured pointer stays in the middle.
func move_by(pixels: Vector2) -> void:
	catch_up()
	if not is_captured():
		TickKeys.pointer += pixels
	var event := InputEventMouseMotion.new()
	TickKeys.fill_in_mouse(event)
	_fill_in_motion(event, pixels)
	# A window that the real mouse is not over would hover nothing.
	_root.notification(Node.NOTIFICATION_WM_MOUSE_ENTER)
	TickKeys.queue(event)


## Puts the finger down there, or slides it there if it is down.
func touch(finger: int, point: Vector2, is_double: bool = false) -> void:
	var position := _to_pixels(point)
	var event: InputEvent
	if _fingers.has(finger):
		event = InputEventScreenDrag.new()
		_fill_in_motion(event, position - _fingers[finger])
	else:
		event = InputEventScreenTouch.new()
		event.set(&"pressed", true)
		event.set(&"double_tap", is_double)
		_root.notification(Node.NOTIFICATION_WM_MOUSE_ENTER)
	_fingers[finger] = position
	_queue_finger(event, finger)


func lift(finger: int) -> void:
	if _fingers.has(finger):
		_queue_finger(InputEventScreenTouch.new(), finger)
		_fingers.erase(finger)


func release_all() -> void:
	for finger: int in _fingers.keys():
		lift(finger)
	for control: InputEvent in TickKeys.held():
		TickKeys.release(control)


# Snapping keeps a rounding error from putting a whole number into the pixel before it.
func _to_pixels(point: Vector2) -> Vector2:
	return (_root.get_final_transform() * point).snappedf(1.0 / 256.0)


func _queue_finger(event: InputEvent, finger: int) -> void:
	event.set(&"index", finger)
	event.set(&"position", _fingers[finger])
	TickKeys.queue(event)


func _on_delivered(event: InputEvent) -> void:
	if event is InputEventMouse:
		_delivered = event.get(&"position")
		TickMouse.position = _delivered
	if event is InputEventMouseButton and event.is_pressed():
		_dismiss_tooltip()
	if event is InputEventMouseMotion:
		TickMouse.velocity = event.get(&"velocity")
		# The pointer is at rest again once this frame's scripts have run.
		var timer := _root.get_tree().create_timer(0.0, true, false, true)
		timer.timeout.connect(func() -> void: TickMouse.velocity = Vector2.ZERO)


# In a corner of the screen Godot may put one under the pointer, where it would take the click.
func _dismiss_tooltip() -> void:
	var point := _root.get_final_transform().affine_inverse() * _delivered
	for window: Window in _root.get_embedded_subwindows():
		if is_tooltip(window) and Rect2(window.position, window.size).has_point(point):
			window.hide()


static func _fill_in_motion(event: InputEvent, pixels: Vector2) -> void:
	for prefix: String in ["", "screen_"]:
		event.set(prefix + "relative", pixels)
		event.set(prefix + "velocity", pixels * Engine.physics_ticks_per_second)
