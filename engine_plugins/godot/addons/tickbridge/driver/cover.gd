extends RefCounted
## Tells whether a click at a point would reach a node, by the rules with which Godot hands out
## mouse events. It holds for one tick.

const TickLooks := preload("looks.gd")
const TickNames := preload("../input/names.gd")
const TickPointer := preload("pointer.gd")
const TickProjection := preload("projection.gd")

var _receivers := {}  # by viewport: the Controls that take the mouse, each with its area


## What is in the way, as the end of a sentence about the node, or an empty String.
func find_obstacle(node: Node, point: Vector2) -> String:
	var viewport := node.get_viewport()
	var obstacle := _find_in_world(node, point)
	while obstacle.is_empty():
		if not viewport.get_visible_rect().has_point(point):
			return "is off the screen"
		obstacle = _find_window(node, viewport, point)
		if obstacle.is_empty() and node is not Window:
			obstacle = _find_control(node, viewport, point)
		if obstacle or viewport == node.get_tree().root:
			break
		node = TickProjection.host_of(viewport)
		if node == null:
			return "is in a viewport that no container, TextureRect or Sprite2D shows"
		point = TickProjection.to_outer(viewport, node) * point
		viewport = TickProjection.outer_viewport(node)
	return obstacle


## What a ray finds first, of all that the mouse can pick in 3D.
static func pick_in_space(camera: Node, point: Vector2) -> Dictionary:
	var from: Vector3 = camera.call(&"project_ray_origin", point)
	var ray: Object = ClassDB.instantiate(&"PhysicsRayQueryParameters3D")
	ray.set(&"from", from)
	ray.set(&"to", from + camera.call(&"project_ray_normal", point) * camera.get(&"far"))
	ray.set(&"collide_with_areas", true)
	var space: Object = camera.call(&"get_world_3d").direct_space_state
	var hit: Dictionary = space.call(&"intersect_ray", ray)
	while hit and not _stops_picking(hit["collider"]):
		ray.set(&"exclude", ray.get(&"exclude") + Array([hit["rid"]], TYPE_RID, &"", null))
		hit = space.call(&"intersect_ray", ray)
	return hit


func _find_control(node: Node, viewport: Viewport, point: Vector2) -> String:
	var clipper := _find_clipper(node, point)
	if node is SubViewportContainer and not _has_point(node, point):
		clipper = node
	if clipper:
		return "is cut off by " + TickNames.path_of(clipper)
	var top := _top_at(viewport, point)
	if node is BaseButton:
		if _filter_of(node) == Control.MOUSE_FILTER_IGNORE:
			return "ignores the mouse"
		return "" if top == null or node in _reached_from(top) else _covered_by(top)
	if top == null or top == node or node.is_ancestor_of(top):
		return ""
	if node is Control:
		return _covered_by(top) if _is_above(top, node) else ""
	return _find_stopper(node, top)


# Godot picks bodies and areas only with events that no Control has stopped, even one behind them.
static func _find_stopper(node: Node, top: Control) -> String:
	var last: Control = _reached_from(top)[-1]
	var stops := _filter_of(last) == Control.MOUSE_FILTER_STOP
	if stops and (_is_drawn_above(top, node) or _is_or_has_picked(node)):
		return _covered_by(last)
	return ""


func _top_at(viewport: Viewport, point: Vector2) -> Control:
	if not _receivers.has(viewport):
		_receivers[viewport] = {}
		for control: Control in viewport.find_children("*", "Control", true, false):
			if control.is_visible_in_tree() and control.get_viewport() == viewport:
				if _filter_of(control) != Control.MOUSE_FILTER_IGNORE:
					var rect := Rect2(Vector2.ZERO, control.size)
					_receivers[viewport][control] = (
						control.get_global_transform_with_canvas() * rect
					)
	var top: Control = null
	var areas: Dictionary = _receivers[viewport]
	for control: Control in areas:
		if areas[control].has_point(point) and (top == null or _is_above(control, top)):
			if _has_point(control, point) and _find_clipper(control, point) == null:
				top = control
	return top


static func _find_window(node: Node, viewport: Viewport, point: Vector2) -> String:
	var windows := viewport.get_embedded_subwindows()  # from the back to the front
	for window: Window in windows.slice(windows.find(node) + 1 if node is Window else 0):
		var is_tooltip := TickPointer.is_tooltip(window)
		var is_modal := window.exclusive or window.popup_window
		if not is_tooltip and (is_modal or Rect2(window.position, window.size).has_point(point)):
			return _covered_by(window)
	return ""


# Only the nearest collider under the pointer is picked.
static func _find_in_world(node: Node, point: Vector2) -> String:
	if not node.is_class("Node3D") or not _is_or_has_picked(node):
		return ""
	var hit := pick_in_space(node.get_viewport().call(&"get_camera_3d"), point)
	var first: Node = hit.get("collider")
	if first == null or first == node or node.is_ancestor_of(first) or first.is_ancestor_of(node):
		return ""
	return _covered_by(first)


static func _stops_picking(collider: Node) -> bool:
	if collider == null or not collider.is_class("CollisionObject3D"):
		return true
	return collider.get(&"input_ray_pickable") and collider.call(&"is_visible_in_tree")


static func _is_or_has_picked(node: Node) -> bool:
	var type := "CollisionObject3D" if node.is_class("Node3D") else "CollisionObject2D"
	var bodies := node.find_children("*", type, true, false)
	return TickProjection.is_picked(node) or bodies.any(TickProjection.is_picked)


static func _covered_by(node: Node) -> String:
	return "is covered by %s (%s)" % [TickNames.path_of(node), node.get_class()]


static func _filter_of(control: Node) -> int:
	if control.has_method(&"get_mouse_filter_with_override"):  # since Godot 4.5
		return control.call(&"get_mouse_filter_with_override")
	return control.get(&"mouse_filter")


static func _has_point(control: Control, point: Vector2) -> bool:
	var transform := control.get_global_transform_with_canvas()
	if is_zero_approx(transform.determinant()):
		return false
	var local := transform.affine_inverse() * point
	if control.has_method(&"_has_point"):
		return control.call(&"_has_point", local)
	var mask: BitMap = control.get(&"texture_click_mask") if control is TextureButton else null
	if not Rect2(Vector2.ZERO, control.size).has_point(local):
		return false
	return mask == null or mask.get_bitv(local / control.size * Vector2(mask.get_size()))


static func _find_clipper(node: Node, point: Vector2) -> Control:
	var item := _parent_item(node) if node is Control else null
	while item != null:
		if item is Control and item.get(&"clip_contents") and not _has_point(item, point):
			return item
		item = _parent_item(item)
	return null


# The Controls that get an event in turn, up to the one that stops it.
static func _reached_from(top: Control) -> Array[Node]:
	var reached: Array[Node] = []
	var item: CanvasItem = top
	while item != null:
		if item is Control:
			reached.append(item)
			if _filter_of(item) == Control.MOUSE_FILTER_STOP:
				break
		item = _parent_item(item)
	return reached


static func _parent_item(item: CanvasItem) -> CanvasItem:
	return null if item.top_level else item.get_parent() as CanvasItem


# For input, z_index plays no part: the layer does, then the outermost Control, then the tree.
static func _is_above(one: Control, other: Control) -> bool:
	if _layer_of(one) != _layer_of(other):
		return _layer_of(one) > _layer_of(other)
	var roots := [_outermost(one), _outermost(other)]
	return (
		one.is_greater_than(other) if roots[0] == roots[1] else roots[0].is_greater_than(roots[1])
	)


static func _is_drawn_above(control: Control, node: Node) -> bool:
	if node is not CanvasItem:
		return true
	if _layer_of(control) != _layer_of(node):
		return _layer_of(control) > _layer_of(node)
	var z_index: int = node.get(&"z_index")
	return (
		control.is_greater_than(node) if control.z_index == z_index else control.z_index > z_index
	)


static func _layer_of(item: CanvasItem) -> int:
	var layer := item.get_canvas_layer_node()
	return layer.layer if layer else 0


static func _outermost(control: Control) -> Control:
	var item := _parent_item(control)
	while item != null:
		if item is Control:
			control = item
		item = _parent_item(item)
	return control
