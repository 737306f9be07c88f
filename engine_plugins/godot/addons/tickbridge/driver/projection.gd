extends RefCounted
## Where a node is on the screen. The screen's units are the root viewport's, before any stretch.

const _SHARES: Array[float] = [0.5, 0.3, 0.7, 0.1, 0.9]  # of a rectangle's side; the middle first
const _MOST_PARTS := 8


## Points on the node, in its viewport and best first. [param offset] chooses one instead, in the
## node's own coordinates.
static func points_on(node: Node, offset: Variant = null) -> PackedVector2Array:
	var points := PackedVector2Array()
	if offset == null:
		for part: Node in _parts_of(node):
			points.append_array(_project(part, _local_points(part)))
	elif node is CanvasItem:
		points = _project(node, [Vector2(offset[0], offset[1])])
	elif node.is_class("Node3D"):
		var depth: float = offset[2] if offset.size() > 2 else 0.0
		points = _project(node, [Vector3(offset[0], offset[1], depth)])
	return points


## The middle of a 3D node, in the world.
static func middle_of(node: Node, offset: Variant = null) -> Vector3:
	var part: Node = _parts_of(node)[0] if offset == null else node
	var local: Vector3 = _local_points(part)[0]
	if offset != null:
		local = Vector3(offset[0], offset[1], offset[2] if offset.size() > 2 else 0.0)
	return part.get(&"global_transform") * local


## Vector2.INF if nothing shows the viewport.
static func to_screen(viewport: Viewport, point: Vector2) -> Vector2:
	while viewport != viewport.get_tree().root:
		var host := host_of(viewport)
		if host == null:
			return Vector2.INF
		point = to_outer(viewport, host) * point
		viewport = outer_viewport(host)
	return point


## What shows a viewport: a window itself, a container, or a node that has it as its texture.
static func host_of(viewport: Viewport) -> Node:
	if viewport is Window:
		return viewport
	if viewport.get_parent() is SubViewportContainer:
		return viewport.get_parent()
	for type: String in ["TextureRect", "Sprite2D"]:
		for node: Node in viewport.get_tree().root.find_children("*", type, true, false):
			var texture := node.get(&"texture") as ViewportTexture
			if texture and not viewport.is_ancestor_of(node) and _shows(node, texture, viewport):
				return node
	return null


static func outer_viewport(host: Node) -> Viewport:
	if host is not Window:
		return host.get_viewport()
	var viewport := host.get_parent().get_viewport()
	while not viewport.gui_embed_subwindows and viewport.get_parent():
		viewport = viewport.get_parent().get_viewport()
	return viewport


## From a viewport's coordinates to those of the one that its host is in.
static func to_outer(viewport: Viewport, host: Node) -> Transform2D:
	var inner := viewport.get_final_transform()
	if host is Window:
		return inner.translated(Vector2(host.get(&"position")))
	var pixels := Vector2(viewport.get(&"size"))
	var shown := Rect2(Vector2.ZERO, pixels)
	if host is SubViewportContainer:
		shown.size *= host.get(&"stretch_shrink") if host.get(&"stretch") else 1
	else:
		shown = local_rect(host)
	var fitted := Transform2D(0.0, shown.size / pixels, 0.0, shown.position)
	return (host as CanvasItem).get_global_transform_with_canvas() * fitted * inner


## Whether the game's code hears when the mouse is on this body or area.
static func is_picked(node: Node) -> bool:
	if not (node.get(&"input_pickable") or node.get(&"input_ray_pickable")):
		return false
	for hook: StringName in [&"_input_event", &"_mouse_enter"]:
		if node.has_method(hook):
			return true
	for hook: StringName in [&"input_event", &"mouse_entered"]:
		if node.has_signal(hook) and not node.get_signal_connection_list(hook).is_empty():
			return true
	return false


## A rectangle within a flat node, in its own coordinates. It is empty if the node has no extent.
static func local_rect(node: Node) -> Rect2:
	if node is Control:
		return Rect2(Vector2.ZERO, node.get(&"size"))
	if node is Sprite2D and node.get(&"texture"):
		return node.call(&"get_rect")
	if node is TouchScreenButton and node.get(&"texture_normal"):
		return Rect2(Vector2.ZERO, node.get(&"texture_normal").get_size())
	if node.is_class("CollisionShape2D") or node is TouchScreenButton:
		var shape: Resource = node.get(&"shape")
		var rect: Rect2 = shape.call(&"get_rect") if shape else Rect2()
		return Rect2(rect.get_center() - rect.size / 4.0, rect.size / 2.0)  # It may be round.
	if node is AnimatedSprite2D and node.get(&"centered"):
		return Rect2(node.get(&"offset") - Vector2.ONE, 2.0 * Vector2.ONE)
	if node is Polygon2D or node.is_class("CollisionPolygon2D"):
		return _inside_polygon(node.get(&"polygon"))
	return Rect2()


static func _shows(node: Node, texture: ViewportTexture, viewport: Viewport) -> bool:
	var scene := node.get_owner() if node.get_owner() else node
	return (
		texture == viewport.get_texture()
		or scene.get_node_or_null(texture.viewport_path) == viewport
	)


# What gives a node its extent: itself, or else the shapes that the mouse can pick, or else
# whatever is drawn or collides below it, or else only its origin.
static func _parts_of(node: Node) -> Array[Node]:
	var picked: Array[Node] = []
	var others: Array[Node] = []
	if not _has_extent(node):
		for part: Node in node.find_children("*", "", true, false):
			var is_alike := part.is_class("Node3D") or not node.is_class("Node3D")
			if is_alike and part.get_viewport() == node.get_viewport() and _has_extent(part):
				if part.call(&"is_visible_in_tree") or part.is_class("CollisionShape3D"):
					(picked if is_picked(part.get_parent()) else others).append(part)
	# A health bar or a name tag floats beside what it belongs to.
	var bodies := others.filter(func(part: Node) -> bool: return part is not Control)
	for parts: Array[Node] in [picked, bodies if node is not Control else others, others]:
		if not parts.is_empty():
			return parts.slice(0, _MOST_PARTS)
	return [node]


static func _has_extent(node: Node) -> bool:
	if node is CanvasItem:
		return local_rect(node).has_area()
	return node.is_class("CollisionShape3D") or node.is_class("GeometryInstance3D")


# The middle of its corners, or where that lies outside, the middle of its first triangle.
static func _inside_polygon(corners: PackedVector2Array) -> Rect2:
	var triangles := Geometry2D.triangulate_polygon(corners)
	if triangles.is_empty():
		return Rect2()
	var middle := Vector2.ZERO
	for corner: Vector2 in corners:
		middle += corner / corners.size()
	if not Geometry2D.is_point_in_polygon(middle, corners):
		middle = (corners[triangles[0]] + corners[triangles[1]] + corners[triangles[2]]) / 3.0
	return Rect2(middle - Vector2.ONE, 2.0 * Vector2.ONE)


static func _local_points(part: Node) -> Array:
	if part.is_class("GeometryInstance3D"):
		return [part.call(&"get_aabb").get_center()]
	if part.is_class("Node3D"):
		return [Vector3.ZERO]
	var rect := local_rect(part)
	if not rect.has_area():
		return [Vector2.ZERO] if part is Node2D else []
	var points := []
	for down: float in _SHARES:
		for across: float in _SHARES:
			points.append(rect.position + rect.size * Vector2(across, down))
	return points


static func _project(part: Node, local_points: Array) -> PackedVector2Array:
	if part is CanvasItem:
		return part.call(&"get_global_transform_with_canvas") * PackedVector2Array(local_points)
	var points := PackedVector2Array()
	var camera: Node = part.get_viewport().call(&"get_camera_3d") if local_points else null
	for local: Vector3 in local_points:
		var point: Vector3 = part.get(&"global_transform") * local
		if camera and not camera.call(&"is_position_behind", point):
			points.append(camera.call(&"unproject_position", point))
	return points
