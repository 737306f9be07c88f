extends Node
## Balls push crates off their platforms. Nearly all of its time goes into rigid bodies.

const ARENAS: int = 8
const CRATES: int = 4
const SIDE: float = 8.0


class Pusher:
	extends TickAgent

	const FORCE: float = 60.0

	var centre: Vector3
	var ball: RigidBody3D
	var crates: Array[RigidBody3D] = []

	func _init() -> void:
		behavior = "pusher"
		vector_size = 3 * (2 + CRATES)
		continuous_actions = 2
		decision_period = 8
		max_steps = 60

	func _begin_episode() -> void:
		_drop(ball)
		for crate: RigidBody3D in crates:
			_drop(crate)

	func _observe(writer: ObservationWriter) -> void:
		writer.add_vector3(ball.position - centre)
		writer.add_vector3(ball.linear_velocity)
		for crate: RigidBody3D in crates:
			writer.add_vector3(crate.position - ball.position)

	func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
		ball.constant_force = Vector3(continuous[0], 0.0, continuous[1]).limit_length() * FORCE
		for crate: RigidBody3D in crates:
			if crate.position.y < -1.0:
				add_reward(1.0)
				_drop(crate)
		if ball.position.y < -1.0:
			end_episode()

	func _drop(body: RigidBody3D) -> void:
		body.position = centre + Vector3(randf() - 0.5, 0.2, randf() - 0.5) * SIDE * 0.8
		body.linear_velocity = Vector3.ZERO
		body.angular_velocity = Vector3.ZERO


func _ready() -> void:
	var platform := BoxShape3D.new()
	platform.size = Vector3(SIDE, 1.0, SIDE)
	for arena: int in ARENAS:
		var pusher := Pusher.new()
		pusher.centre = Vector3.RIGHT * arena * 2.0 * SIDE
		_add(StaticBody3D.new(), platform, pusher.centre)
		pusher.ball = _add(RigidBody3D.new(), SphereShape3D.new(), pusher.centre)
		pusher.ball.mass = 8.0
		pusher.ball.linear_damp = 1.5
		for _crate: int in CRATES:
			pusher.crates.append(_add(RigidBody3D.new(), BoxShape3D.new(), pusher.centre))
		add_child(pusher)


func _add(body: PhysicsBody3D, shape: Shape3D, place: Vector3) -> PhysicsBody3D:
	var collider := CollisionShape3D.new()
	collider.shape = shape
	body.add_child(collider)
	body.position = place
	add_child(body)
	return body
