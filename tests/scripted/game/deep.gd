extends Node3D
## Bodies before a camera, which the mouse turns while it is captured.

var picked := []
var shot := []
var _camera := Camera3D.new()


func _ready() -> void:
	_camera.name = "Camera"
	add_child(_camera)
	_body("Crate", Vector3(2, 1, -8))
	_body("Wall", Vector3(0, 0, -4))
	_body("Hidden", Vector3(0, 0, -9))
	_body("Behind", Vector3(-3, 2, 7))


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"jump"):
		capture()
	if event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		_camera.rotation -= Vector3(event.screen_relative.y, event.screen_relative.x, 0) * 0.002


func _physics_process(_delta: float) -> void:
	if Input.is_action_just_pressed("shoot"):
		var ray := PhysicsRayQueryParameters3D.create(Vector3.ZERO, -_camera.basis.z * 50)
		var hit := get_world_3d().direct_space_state.intersect_ray(ray)
		shot.append(hit["collider"].name if hit else "")


func capture() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _body(called: String, at: Vector3) -> void:
	var body := StaticBody3D.new()
	body.name = called
	body.position = at
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	body.add_child(shape)
	body.input_event.connect(_on_input.bind(called).unbind(3))
	add_child(body)


func _on_input(_camera_node: Node, event: InputEvent, called: String) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		picked.append(called)
