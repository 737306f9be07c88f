extends RefCounted
## Looks for the floors that a body could stand on, with rays. That changes nothing in the game.

const TickPlayerFinder := preload("../input/player_finder.gd")

const _MOST_LAYERS := 48  # in one column
const _LEAST_UPRIGHT := 0.6  # of a floor's normal
const _SKIN := 0.02  # in the body's heights
const _STEP_DOWN := 1.5  # the same; a deeper drop is an edge

var _body: Node
var _query: RefCounted
var _up := Vector3.UP
var _height := 0.0
var _feet := 0.0  # how far the body's place is above them


## [param box] lies around the body's place.
func _init(body: Node, box: AABB) -> void:
	_body = body
	_height = box.size.y
	if body is PhysicsBody3D:
		_query = PhysicsRayQueryParameters3D.new()
		_feet = -box.position.y
	elif body is PhysicsBody2D:
		_query = PhysicsRayQueryParameters2D.new()
		_up = Vector3.DOWN  # In 2D, y grows downward.
		_feet = box.end.y
	if can_look():
		_query.set(&"collision_mask", body.get(&"collision_mask"))
		_query.set(&"exclude", Array([body.call(&"get_rid")], TYPE_RID, &"", null))


func can_look() -> bool:
	return _query != null and _height > 0.0


## For a body that cannot tell so itself.
func is_underfoot() -> bool:
	var place := TickPlayerFinder.place_of(_body)
	var middle := place + _up * (_height / 2.0 - _feet)
	return can_look() and not _cast(middle, middle - _up * 0.65 * _height).is_empty()


## Whether the floor ends within that way from the body.
func ends_within(way: Vector3) -> bool:
	var head := TickPlayerFinder.place_of(_body) + way + _up * (_height - _feet)
	return can_look() and _cast(head, head - _up * (1.0 + _STEP_DOWN) * _height).is_empty()


## Adds the body's place on each floor of a column, as three numbers.
func add_column(middle: Vector3, half_height: float, places: PackedFloat32Array) -> void:
	var from := middle + _up * 3.0 * half_height  # Only the sky is sure to be outside any solid.
	var bottom := middle - _up * half_height
	var skin := _up * _SKIN * _height
	for layer: int in _MOST_LAYERS if can_look() else 0:
		var hit := _cast(from, bottom)
		if hit.is_empty():
			return
		var point := _solid(hit["position"])
		var is_free := layer == 0
		if not is_free:  # From within a solid, a ray meets no underside.
			var roof := _cast(point + skin, from)
			is_free = roof and _solid(roof["position"]).distance_to(point) > _height
		is_free = is_free and absf(point.y - middle.y) <= half_height
		if is_free and _solid(hit["normal"]).dot(_up) > _LEAST_UPRIGHT:
			var place := point + _up * _feet
			places.append_array([place.x, place.y, place.z])
		from = point - skin


func _cast(from: Vector3, to: Vector3) -> Dictionary:
	if _body is Node3D:
		_query.set(&"from", from)
		_query.set(&"to", to)
		return (_body as Node3D).get_world_3d().direct_space_state.intersect_ray(_query)
	_query.set(&"from", Vector2(from.x, from.y))
	_query.set(&"to", Vector2(to.x, to.y))
	return (_body as Node2D).get_world_2d().direct_space_state.intersect_ray(_query)


static func _solid(vector: Variant) -> Vector3:
	return vector if vector is Vector3 else Vector3(vector.x, vector.y, 0.0)
