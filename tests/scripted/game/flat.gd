extends Node2D
## Areas under a turned and zoomed camera, on a layer, and in a SubViewport.

var picked := []
var polled := Vector2.ZERO


func _ready() -> void:
	var camera := Camera2D.new()
	camera.position = Vector2(1000, 500)
	camera.zoom = Vector2(2, 2)
	camera.ignore_rotation = false
	camera.rotation = 0.3
	add_child(camera)
	_area("Chest", Vector2(1040, 520), self)
	_area("Runner", Vector2(930, 470), self)
	_area("Far", Vector2(0, 0), self)
	var layer := CanvasLayer.new()
	layer.offset = Vector2(30, 10)
	add_child(layer)
	_area("Badge", Vector2(20, 20), layer)
	var frame := SubViewportContainer.new()
	frame.position = Vector2(450, 20)
	frame.size = Vector2(100, 100)
	layer.add_child(frame)
	var view := SubViewport.new()
	view.size = Vector2i(100, 100)
	view.physics_object_picking = true
	frame.add_child(view)
	_area("Inset", Vector2(70, 30), view)


func _physics_process(_delta: float) -> void:
	polled = get_global_mouse_position()
	$Runner.position.x += 0.5


func _area(called: String, at: Vector2, parent: Node) -> void:
	var area := Area2D.new()
	area.name = called
	area.position = at
	area.add_to_group("things")
	var shape := CollisionShape2D.new()
	shape.shape = CircleShape2D.new()
	area.add_child(shape)
	area.input_event.connect(_on_input.bind(called))
	parent.add_child(area)


func _on_input(_viewport: Node, event: InputEvent, _shape: int, called: String) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		picked.append(called)
