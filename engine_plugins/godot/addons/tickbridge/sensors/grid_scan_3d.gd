@tool
extends "grid_scan.gd"
## Finds the footprints of 3D collision shapes, as seen from above.

const _RIM_CORNERS := 24

var _height: float
var _box := BoxShape3D.new()
var _parameters := PhysicsShapeQueryParameters3D.new()
var _frame: Transform3D
var _to_grid: Transform3D


func _init(sensor: Node) -> void:
	super(sensor)
	_height = sensor.get(&"height")
	_box.margin = 0.0
	_parameters.shape = _box
	_parameters.collision_mask = sensor.get(&"collision_mask")
	_parameters.collide_with_areas = sensor.get(&"collide_with_areas")


## The grid's place in the world: level, and without scale. Ahead is -z.
func get_frame() -> Transform3D:
	var pose := mount.get_pose_3d()
	var back := pose.basis.z.slide(Vector3.UP) if _turns else Vector3.BACK
	if back.is_zero_approx():  # It looks straight down or up.
		back = pose.basis.x.cross(Vector3.UP)
	back = back.normalized()
	return Transform3D(Vector3.UP.cross(back), Vector3.UP, back, pose.origin)


func _place() -> bool:
	_frame = get_frame()
	_to_grid = _frame.inverse()
	return _frame.is_finite()


func _intersect(area: Rect2, most: int) -> Array[Dictionary]:
	var size := Vector3(area.size.x, _height, area.size.y)
	if _box.size != size:
		_box.size = size
	var centre := area.get_center()
	_parameters.transform = _frame.translated_local(Vector3(centre.x, 0.0, -centre.y))
	return (_sensor as Node3D).get_world_3d().direct_space_state.intersect_shape(_parameters, most)


func _add_shape(hit: Dictionary, collider: Node, group: int) -> bool:
	var rid: RID = hit["rid"]
	var index: int = hit["shape"]
	var shape: RID
	var pose := _to_grid * _get_transform(collider, rid)
	if collider is Area3D:
		shape = PhysicsServer3D.area_get_shape(rid, index)
		pose *= PhysicsServer3D.area_get_shape_transform(rid, index)
	else:
		shape = PhysicsServer3D.body_get_shape(rid, index)
		pose *= PhysicsServer3D.body_get_shape_transform(rid, index)
	match PhysicsServer3D.shape_get_type(shape):
		PhysicsServer3D.SHAPE_SPHERE:
			var radius: float = PhysicsServer3D.shape_get_data(shape)
			_add_box(
				_flatten(pose.origin), Vector2.ZERO, 0.0, radius * pose.basis.x.length(), group
			)
		PhysicsServer3D.SHAPE_BOX:
			_add_cuboid(pose.scaled_local(PhysicsServer3D.shape_get_data(shape)), group)
		PhysicsServer3D.SHAPE_CAPSULE:
			var data: Dictionary = PhysicsServer3D.shape_get_data(shape)
			var radius: float = data["radius"]
			var side := _flatten(pose.basis.y * (data["height"] / 2.0 - radius))
			_add_box(_flatten(pose.origin), side, 0.0, radius * pose.basis.x.length(), group)
		PhysicsServer3D.SHAPE_CYLINDER:
			var data: Dictionary = PhysicsServer3D.shape_get_data(shape)
			var half := Vector3(data["radius"], data["height"] / 2.0, data["radius"])
			_add_cylinder(pose.scaled_local(half), group)
		PhysicsServer3D.SHAPE_CONVEX_POLYGON:
			_add_hull(pose, PhysicsServer3D.shape_get_data(shape), group)
		_:
			return false
	return true


# `pose` stretches the cube from -1 to 1.
func _add_cuboid(pose: Transform3D, group: int) -> void:
	if _flatten(pose.basis.y).is_zero_approx():
		_add_box(_flatten(pose.origin), _flatten(pose.basis.x), pose.basis.z.length(), 0.0, group)
		return
	var corners := PackedVector3Array()
	for corner: int in 8:
		corners.append(AABB(-Vector3.ONE, Vector3.ONE * 2.0).get_endpoint(corner))
	_add_hull(pose, corners, group)


# `pose` stretches the cylinder from -1 to 1.
func _add_cylinder(pose: Transform3D, group: int) -> void:
	if _flatten(pose.basis.y).is_zero_approx():
		_add_box(_flatten(pose.origin), Vector2.ZERO, 0.0, pose.basis.x.length(), group)
		return
	var rims := PackedVector3Array()
	for corner: int in _RIM_CORNERS:
		var rim := Vector3.RIGHT.rotated(Vector3.UP, TAU * corner / _RIM_CORNERS)
		rims.append_array([rim + Vector3.UP, rim + Vector3.DOWN])
	_add_hull(pose, rims, group)


func _add_hull(pose: Transform3D, points: PackedVector3Array, group: int) -> void:
	var shadow := PackedVector2Array()
	for point: Vector3 in pose * points:
		shadow.append(_flatten(point))
	_add_polygon(Geometry2D.convex_hull(shadow), group)


static func _flatten(point: Vector3) -> Vector2:
	return Vector2(point.x, -point.z)


# A node knows where it was moved before the server does. A grid map has a body for each part.
static func _get_transform(collider: Node, rid: RID) -> Transform3D:
	if collider is CollisionObject3D:
		return (collider as Node3D).global_transform
	return PhysicsServer3D.body_get_state(rid, PhysicsServer3D.BODY_STATE_TRANSFORM)
