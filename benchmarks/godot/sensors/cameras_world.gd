extends Node3D
## What every way to draw the cameras has: a lit floor, 12 boxes, and the cameras among them.

const SIDE: int = 84

var count: int = 4

var _cameras: Array[Camera3D] = []


func _enter_tree() -> void:
	var sun: DirectionalLight3D = DirectionalLight3D.new()
	sun.rotation = Vector3(-1.0, 0.5, 0.0)
	add_child(sun)
	var ground: PlaneMesh = PlaneMesh.new()
	ground.size = Vector2(20, 20)
	_add_mesh(ground, Vector3(0, -0.5, 0))
	var box: BoxMesh = BoxMesh.new()
	for index: int in 12:
		_add_mesh(box, Vector3(0, 0, 5).rotated(Vector3.UP, TAU * index / 12))
	for index: int in count:
		var camera: Camera3D = Camera3D.new()
		camera.position = Vector3(0, 1, 2).rotated(Vector3.UP, TAU * index / count)
		add_child(camera)
		_cameras.append(camera)


func _add_mesh(mesh: Mesh, place: Vector3) -> void:
	var instance: MeshInstance3D = MeshInstance3D.new()
	instance.mesh = mesh
	instance.position = place
	add_child(instance)
