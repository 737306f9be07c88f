@tool
extends "grid_scan.gd"
## Finds the footprints of 2D collision shapes.

var _box := RectangleShape2D.new()
var _parameters := PhysicsShapeQueryParameters2D.new()
var _frame: Transform2D
var _to_grid: Transform2D


func _init(sensor: Node) -> void:
	super(sensor)
	_parameters.shape = _box
	_parameters.collision_mask = sensor.get(&"collision_mask")
	_parameters.collide_with_areas = sensor.get(&"collide_with_areas")


## The grid's place in the world, without scale. Ahead is -y.
func get_frame() -> Transform2D:
	var pose := mount.get_pose_2d()
	var back := pose.y.normalized() if _turns else Vector2.DOWN
	return Transform2D(back.orthogonal(), back, pose.origin)


func _place() -> bool:
	_frame = get_frame()
	_to_grid = Transform2D.FLIP_Y * _frame.inverse()
	return _frame.is_finite()


func _intersect(area: Rect2, most: int) -> Array[Dictionary]:
	if _box.size != area.size:
		_box.size = area.size
	_parameters.transform = _frame.translated_local(area.get_center() * Vector2(1, -1))
	return (_sensor as Node2D).get_world_2d().direct_space_state.intersect_shape(_parameters, most)


func _add_shape(hit: Dictionary, collider: Node, group: int) -> bool:
	var rid: RID = hit["rid"]
	var index: int = hit["shape"]
	var shape: RID
	var pose := _to_grid * _get_transform(collider, rid)
	if collider is Area2D:
		shape = PhysicsServer2D.area_get_shape(rid, index)
		pose *= PhysicsServer2D.area_get_shape_transform(rid, index)
	else:
		shape = PhysicsServer2D.body_get_shape(rid, index)
		pose *= PhysicsServer2D.body_get_shape_transform(rid, index)
	match PhysicsServer2D.shape_get_type(shape):
		PhysicsServer2D.SHAPE_CIRCLE:
			var radius: float = PhysicsServer2D.shape_get_data(shape)
			_add_box(pose.origin, Vector2.ZERO, 0.0, radius * pose.x.length(), group)
		PhysicsServer2D.SHAPE_RECTANGLE:
			var half: Vector2 = PhysicsServer2D.shape_get_data(shape)
			_add_box(pose.origin, pose.x * half.x, half.y * pose.y.length(), 0.0, group)
		PhysicsServer2D.SHAPE_CAPSULE:
			# The radius and the height, which Godot takes in one order and gives in the other.
			var data: Vector2 = PhysicsServer2D.shape_get_data(shape)
			var radius := minf(data.x, data.y)
			var side := pose.y * (maxf(data.x, data.y) / 2.0 - radius)
			_add_box(pose.origin, side, 0.0, radius * pose.x.length(), group)
		PhysicsServer2D.SHAPE_SEGMENT:
			var ends: Rect2 = PhysicsServer2D.shape_get_data(shape)
			var centre := pose * ((ends.position + ends.size) / 2.0)
			_add_box(centre, pose * ends.size - centre, 0.0, 0.0, group)
		PhysicsServer2D.SHAPE_CONVEX_POLYGON:
			var corners: PackedVector2Array = PhysicsServer2D.shape_get_data(shape)
			_add_polygon(pose * corners, group)
		_:
			return false
	return true


# A node knows where it was moved before the server does. A tile map has a body for each part.
static func _get_transform(collider: Node, rid: RID) -> Transform2D:
	if collider is CollisionObject2D:
		return (collider as Node2D).global_transform
	return PhysicsServer2D.body_get_state(rid, PhysicsServer2D.BODY_STATE_TRANSFORM)
