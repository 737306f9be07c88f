extends RefCounted
## Turns the camera to a 3D node with a captured mouse, as a person does: move a little, see how
## far the view has turned, and correct.

const TickAim := preload("aim.gd")
const TickClock := preload("clock.gd")
const TickNames := preload("../input/names.gd")
const TickPointer := preload("pointer.gd")
const TickProblem := preload("problem.gd")
const TickProjection := preload("projection.gd")
const _TRIAL_PIXELS := 8.0
const _ON_TARGET := 0.004  # radians
const _AT_REST := 0.0005  # radians a tick
const _MOST_TURN := 1.0  # radians in one move, so that a turn cannot be taken for its opposite
const _MOST_SETTLING_TICKS := 20

var _clock: TickClock
var _pointer: TickPointer


func _init(clock: TickClock, pointer: TickPointer) -> void:
	_clock = clock
	_pointer = pointer


## A spot or a problem. [param deadline] is in physics frames.
func turn_to(node: Node3D, offset: Variant, deadline: int) -> Object:
	var path := TickNames.path_of(node)
	var viewport := node.get_viewport()
	var per_pixel := Vector2.ZERO  # radians, as far as it is known
	var lead := Vector2.ZERO  # how far the target drifts in the time that one move takes
	while is_instance_valid(node) and node.is_inside_tree() and viewport.get_camera_3d():
		var before := _heading(viewport)
		var bearing := _bearing(node, offset)
		var error := _difference(bearing, before)
		if error.length() <= _ON_TARGET + lead.length() / 2.0:
			return TickAim.TickSpot.new(node, _pointer.get_position())
		if Engine.get_physics_frames() >= deadline:
			var text := "the mouse does not turn the camera to %s: it is %.1f degrees off"
			return TickProblem.new(text % [path, rad_to_deg(error.length())])
		var pixels := Vector2.ZERO
		for axis: int in 2:
			var turn := clampf(error[axis] + lead[axis], -_MOST_TURN, _MOST_TURN)
			pixels[axis] = turn / per_pixel[axis] if per_pixel[axis] else _TRIAL_PIXELS
		_pointer.move_by(pixels)
		await _settle(viewport)
		if not is_instance_valid(node) or not node.is_inside_tree():
			break
		var turned := _difference(_heading(viewport), before)
		lead = _difference(_bearing(node, offset), bearing)
		for axis: int in 2:
			if per_pixel[axis] == 0.0 and absf(turned[axis]) > _AT_REST:
				per_pixel[axis] = turned[axis] / pixels[axis]
	return TickProblem.new("%s or the camera is gone" % path)


# Many games smooth the camera's turns.
func _settle(viewport: Viewport) -> void:
	await _clock.after(2)
	for _tick: int in _MOST_SETTLING_TICKS:
		var last := _heading(viewport)
		await _clock.after(1)
		if _difference(_heading(viewport), last).length() < _AT_REST:
			return


static func _heading(viewport: Variant) -> Vector2:
	var camera: Camera3D = viewport.get_camera_3d() if is_instance_valid(viewport) else null
	return _angles(-camera.global_basis.z) if camera else Vector2.ZERO


static func _bearing(node: Node3D, offset: Variant) -> Vector2:
	var camera := node.get_viewport().get_camera_3d()
	var eye := camera.global_position if camera else Vector3.ZERO
	return _angles(TickProjection.middle_of(node, offset) - eye)


# Yaw and pitch.
static func _angles(direction: Vector3) -> Vector2:
	var level := Vector2(direction.x, direction.z).length()
	return Vector2(atan2(direction.x, -direction.z), atan2(direction.y, level))


static func _difference(to: Vector2, from: Vector2) -> Vector2:
	return Vector2(angle_difference(from.x, to.x), to.y - from.y)
