class_name BalanceAgent
extends TickAgent
## Keeps a ball on a board by tilting it. A perfect episode returns 100.
##
## The rules are those of ML-Agents' 3DBall, so a policy trained in either game plays the other.

signal episode_began
signal ball_dropped

const DEFAULT_GRAVITY: float = 9.8
const START_HEIGHT: float = 4.0
const START_OFFSET: float = 1.5
const START_TILT: float = deg_to_rad(10.0)
const TURN_PER_DECISION: float = deg_to_rad(2.0)
## As a component of the board's quaternion: about 29 degrees.
const TILT_LIMIT: float = 0.25
## The ball is lost this far below the board's pivot, or this far to one side of it.
const LOST_BELOW: float = 2.0
const LOST_ASIDE: float = 3.0
const KEEP_REWARD: float = 0.1
const DROP_REWARD: float = -1.0

## Turns about the origin of the ball's parent, so the ball's position is relative to it.
@export var board: StaticBody3D
@export var ball: RigidBody3D

## The rewards of this episode so far.
var score: float = 0.0

var _tilt: Quaternion = Quaternion.IDENTITY


func _begin_episode() -> void:
	_tilt = Quaternion(Vector3.RIGHT, _random(START_TILT))
	_tilt *= Quaternion(Vector3.BACK, _random(START_TILT))
	board.quaternion = _tilt
	ball.basis = Basis.IDENTITY
	ball.position = Vector3(_random(START_OFFSET), START_HEIGHT, _random(START_OFFSET))
	ball.linear_velocity = Vector3.ZERO
	ball.angular_velocity = Vector3.ZERO
	ball.gravity_scale = TickBridge.get_parameter("gravity", DEFAULT_GRAVITY) / DEFAULT_GRAVITY
	episode_began.emit()
	score = 0.0


func _observe(writer: ObservationWriter) -> void:
	writer.add_float(_tilt.z)
	writer.add_float(_tilt.x)
	writer.add_vector3(ball.position)
	writer.add_vector3(ball.linear_velocity)


func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	_turn(Vector3.BACK, _tilt.z, continuous[0])
	_turn(Vector3.RIGHT, _tilt.x, continuous[1])
	board.quaternion = _tilt

	var at: Vector3 = ball.position
	var lost: bool = at.y < -LOST_BELOW or absf(at.x) > LOST_ASIDE or absf(at.z) > LOST_ASIDE
	var reward: float = DROP_REWARD if lost else KEEP_REWARD
	score += reward
	add_reward(reward)
	if lost:
		ball_dropped.emit()
		end_episode()


## With no policy, the arrow keys tilt every board.
func _heuristic(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	continuous[0] = Input.get_axis("ui_right", "ui_left")
	continuous[1] = Input.get_axis("ui_up", "ui_down")


func _turn(axis: Vector3, tilt: float, action: float) -> void:
	if tilt * signf(action) < TILT_LIMIT:
		var angle: float = clampf(action, -1.0, 1.0) * TURN_PER_DECISION
		_tilt = (_tilt * Quaternion(axis, angle)).normalized()


func _random(limit: float) -> float:
	return randf_range(-limit, limit)
