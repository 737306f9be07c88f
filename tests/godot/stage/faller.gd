extends TickAgent
## Observes the height of a ball, which each episode drops from 10 m, and a random number.

var _ball := RigidBody3D.new()
var _random := 0


# Set up here, and not in _init, as a game may.
func _ready() -> void:
	behavior = "faller"
	vector_size = 2
	continuous_actions = 1
	max_steps = 5
	var shape := CollisionShape3D.new()
	shape.shape = SphereShape3D.new()
	_ball.add_child(shape)
	_ball.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
	add_child(_ball)


func _begin_episode() -> void:
	_ball.position = Vector3(0, 10, 0)
	_ball.linear_velocity = Vector3.ZERO
	_random = randi() % 100000


func _observe(writer: ObservationWriter) -> void:
	writer.add_float(_ball.position.y)
	writer.add_int(_random)
