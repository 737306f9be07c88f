extends RefCounted
## How far things reach. A box in 2D has no depth.

const TickPlayerFinder := preload("../input/player_finder.gd")

const _DEFAULT_SIZE_2D := 32.0  # pixels
const _DEFAULT_SIZE_3D := 1.0  # metres


## All that is solid or drawn, but for the player and for what moves by itself.
class TickWorld:
	var box := AABB()
	var is_empty := true
	var has_solids := false
	var is_endless := false  # Its background repeats in every direction.
	var is_void := false  # It was measured, and nothing was found.

	func add(more: AABB) -> void:
		box = more if is_empty else box.merge(more)
		is_empty = false

	func has_point(point: Vector3, margin: float) -> bool:
		return not is_empty and box.grow(margin).has_point(point)


static func measure_world(player: Node) -> TickWorld:
	var world := TickWorld.new()
	var viewport := player.get_viewport()
	_measure_below(viewport, player, world)
	if player is Node2D and viewport.get_camera_2d() == null:
		world.add(_flat(viewport.canvas_transform.affine_inverse() * viewport.get_visible_rect()))
	world.is_void = world.is_empty
	return world


## The box of a node's own collision shapes, or with none, just its place.
static func box_of(node: Node) -> AABB:
	var box := AABB(TickPlayerFinder.place_of(node), Vector3.ZERO)
	for child: Node in node.get_children():
		var shape: Variant = _shape_box(child)
		if shape != null:
			box = box.merge(shape)
	return box


static func size_of(node: Node) -> float:
	var size := box_of(node).get_longest_axis_size()
	if size > 0.0:
		return size
	return _DEFAULT_SIZE_3D if node is Node3D else _DEFAULT_SIZE_2D


static func is_moving_body(node: Node) -> bool:
	for type: String in ["CharacterBody2D", "CharacterBody3D", "RigidBody2D", "RigidBody3D"]:
		if node.is_class(type):
			return true
	return false


static func _measure_below(parent: Node, player: Node, world: TickWorld) -> void:
	for node: Node in parent.get_children():
		world.is_endless = world.is_endless or _repeats(node)
		if node == player or is_moving_body(node) or node is CanvasLayer or node is Viewport:
			continue
		if node.is_class("Parallax2D"):
			continue
		if (node is Node3D) == (player is Node3D):
			var is_wall := parent is StaticBody2D or parent is StaticBody3D
			var box: Variant = _shape_box(node) if is_wall else null
			world.has_solids = world.has_solids or box != null or _collides(node)
			box = _drawn_box(node) if box == null else box
			if box != null:
				world.add(box)
		_measure_below(node, player, world)


static func _repeats(node: Node) -> bool:
	if node.is_class("ParallaxBackground"):
		return node.get_children().any(_repeats)
	var is_layer := node.is_class("ParallaxLayer")
	if not (is_layer or node.is_class("Parallax2D")):
		return false
	var size: Vector2 = node.get(&"motion_mirroring" if is_layer else &"repeat_size")
	return size.x > 0.0 and size.y > 0.0


static func _collides(node: Node) -> bool:
	if node.is_class("TileMapLayer") or node.is_class("TileMap"):
		var tiles: TileSet = node.get(&"tile_set")
		return tiles != null and tiles.get_physics_layers_count() > 0
	return node.is_class("GridMap") or (node.is_class("CSGShape3D") and node.get(&"use_collision"))


static func _shape_box(node: Node) -> Variant:
	if node is CollisionShape2D and node.shape:
		return _flat(node.global_transform * node.shape.get_rect())
	if node is CollisionShape3D and node.shape:
		return node.global_transform * node.shape.get_debug_mesh().get_aabb()
	if node is CollisionPolygon2D and node.polygon:
		return _flat(node.global_transform * _bounds(node.polygon))
	if node is CollisionPolygon3D and node.polygon:
		var box := _flat(_bounds(node.polygon))
		box.position.z = -node.depth / 2.0
		box.size.z = node.depth
		return node.global_transform * box
	return null


static func _drawn_box(node: Node) -> Variant:
	if node.is_class("GridMap"):
		return _grid_map_box(node)
	if node is MeshInstance3D or node is MultiMeshInstance3D or node.is_class("CSGShape3D"):
		return node.global_transform * node.get_aabb()
	var rect := Rect2()
	if node is Sprite2D:
		rect = node.get_rect()
	elif node is Polygon2D and node.polygon:
		rect = _bounds(node.polygon)
	elif node is ColorRect or node is TextureRect:
		rect = Rect2(Vector2.ZERO, node.size)
	elif (node.is_class("TileMapLayer") or node.is_class("TileMap")) and node.tile_set:
		rect = _tiles_rect(node)
	if not rect.has_area():
		return null
	return _flat(node.get_global_transform() * rect)


static func _tiles_rect(map: Node) -> Rect2:
	var used: Rect2i = map.get_used_rect()
	if not used.has_area():
		return Rect2()
	var last := used.end - Vector2i.ONE
	var corners := PackedVector2Array()
	for x: int in [used.position.x, last.x]:
		for y: int in [used.position.y, last.y]:
			corners.append(map.map_to_local(Vector2i(x, y)))
	return _bounds(corners).grow(map.tile_set.tile_size.x / 2.0)


static func _grid_map_box(map: Node) -> Variant:
	var cells: Array[Vector3i] = map.get_used_cells()
	if cells.is_empty():
		return null
	var box := AABB(map.map_to_local(cells[0]), Vector3.ZERO)
	for cell: Vector3i in cells:
		box = box.expand(map.map_to_local(cell))
	return map.global_transform * box.grow(map.cell_size.x)


static func _bounds(points: PackedVector2Array) -> Rect2:
	var rect := Rect2(points[0], Vector2.ZERO)
	for point: Vector2 in points:
		rect = rect.expand(point)
	return rect


static func _flat(rect: Rect2) -> AABB:
	return AABB(Vector3(rect.position.x, rect.position.y, 0), Vector3(rect.size.x, rect.size.y, 0))
