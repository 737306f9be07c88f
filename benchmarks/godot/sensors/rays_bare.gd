extends "rays_world.gd"
## The physics queries alone: no result is read, encoded or sent.

const Stopwatch: GDScript = preload("stopwatch.gd")

## Whether to ask through one reused RayCast2D, which is the cheaper way, or the space state.
var by_node: int = 0

var _probe: RayCast2D = RayCast2D.new()
var _query: PhysicsRayQueryParameters2D = PhysicsRayQueryParameters2D.new()


func _ready() -> void:
	_probe.enabled = false
	add_child(_probe)
	add_child(Stopwatch.new(_cast_by_node if by_node else _cast_by_state))


func _physics_process(_delta: float) -> void:
	for eye: Node2D in _eyes:
		eye.rotate(0.1)


func _cast_by_node() -> void:
	for eye: Node2D in _eyes:
		_probe.transform = eye.transform
		for ray: Vector2 in _rays:
			_probe.target_position = ray
			_probe.force_raycast_update()


func _cast_by_state() -> void:
	var space: PhysicsDirectSpaceState2D = get_world_2d().direct_space_state
	for eye: Node2D in _eyes:
		_query.from = eye.position
		for end: Vector2 in eye.transform * _rays:
			_query.to = end
			space.intersect_ray(_query)
