extends Node3D
## Platforms that rise over a void, with a goal on the last. The arguments choose how one moves.

const _PLATFORMS: Array[Vector3] = [
	Vector3(0, 0, 0), Vector3(9, 1, 2), Vector3(11, 2, 8), Vector3(6, 3, 13), Vector3(0, 4, 13)
]

var _is_first_person := "first_person" in OS.get_cmdline_user_args()
var _player := CharacterBody3D.new()
var _camera := Camera3D.new()


func _ready() -> void:
	for place: Vector3 in _PLATFORMS:
		_add(
			StaticBody3D.new(), "Platform", place, Vector3(3, 1, 3) if place else Vector3(12, 1, 12)
		)
	_add(Area3D.new(), "Goal", _PLATFORMS[-1] + Vector3.UP, Vector3.ONE)
	_add(_player, "Player", Vector3(0, 1.1, 0), Vector3(0.6, 1, 0.6))
	(_player if _is_first_person else self).add_child(_camera)
	if _is_first_person:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _physics_process(delta: float) -> void:
	var wish := Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down")
	if _is_first_person:
		wish.x = 0.0  # Only the mouse turns.
	else:
		_camera.rotate_y(0.4 * delta)
	var way := _camera.global_basis * Vector3(wish.x, 0, wish.y) * 5.0
	_player.velocity = Vector3(way.x, _player.velocity.y - 20.0 * delta, way.z)
	if _player.is_on_floor() and Input.is_action_just_pressed(&"ui_accept"):
		_player.velocity.y = 9.5
	_player.move_and_slide()
	if _player.position.y < -8.0:
		_player.position = Vector3(0, 1.1, 0)


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseMotion and _is_first_person:
		_player.rotate_y(-0.004 * event.relative.x)


func _add(node: CollisionObject3D, node_name: String, place: Vector3, size: Vector3) -> void:
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = size
	node.name = node_name
	node.position = place
	node.add_child(shape)
	add_child(node, true)
