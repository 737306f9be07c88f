extends RefCounted
## Tells what a person meant by pressing or releasing at a point of the screen.

## What is likely to be meant, from the most likely on.
enum TickRank { LISTENS, COLLIDES, SHOWS }

const TickAim := preload("aim.gd")
const TickCover := preload("cover.gd")
const TickFinder := preload("finder.gd")
const TickListing := preload("listing.gd")
const TickLooks := preload("looks.gd")
const TickNames := preload("../input/names.gd")
const TickNaming := preload("naming.gd")
const TickProjection := preload("projection.gd")
const _BACKDROP := 0.5  # of the screen's area
const _CLOSE := 1.0  # screen units

var _tree := Engine.get_main_loop() as SceneTree
var _finder: TickFinder
var _pressed: Node
var _pressed_at := Transform2D.IDENTITY
var _there_at_press := {}  # by id


class TickHit:
	var node: Node
	var position: Array  # in the node's own coordinates
	var rank: int
	var area: float  # on the screen


func _init(finder: TickFinder) -> void:
	_finder = finder


## The fields `over` and `option` of a step, as far as they are known.
## [param pointer] is where the game last saw the pointer.
func describe(point: Vector2, pointer: Vector2, is_press: bool) -> Dictionary:
	var nodes := TickNames.all_nodes(_tree)
	if is_press:
		_pressed = null
		_there_at_press.clear()
		for node: Node in nodes:
			_there_at_press[node.get_instance_id()] = true
	var choice := _describe_choice(point)
	if choice:
		return choice
	var cover := TickCover.new()
	for hit: TickHit in _list_hits(nodes, point):
		if _goes_with_pointer(hit, pointer, is_press):
			continue
		var need := TickAim.TickNeed.ENABLED if is_press else TickAim.TickNeed.VISIBLE
		if TickAim.on_node(hit.node, hit.position, need, cover) is TickAim.TickSpot:
			if is_press:
				_pressed = hit.node
				_pressed_at = _to_screen(hit.node)
			var is_all_alike := hit.node is BaseButton or hit.node is LineEdit
			var target := TickNaming.target_of(hit.node, _finder)
			return {"over": {"target": target, "position": null if is_all_alike else hit.position}}
	return {}


func _describe_choice(point: Vector2) -> Dictionary:
	var windows := _tree.root.get_embedded_subwindows()
	var menu := windows[-1] as PopupMenu if windows else null
	if menu == null or menu.get_focused_item() < 0 or menu.get_parent() is PopupMenu:
		return {}
	if not Rect2(menu.position, menu.size).has_point(point):
		return {}
	var chooser: Node = menu.get_parent() if menu.get_parent() is BaseButton else menu
	return {
		"over": {"target": TickNaming.target_of(chooser, _finder)},
		"option": menu.atr(menu.get_item_text(menu.get_focused_item())),
	}


# A dragged card, its preview, or a building that is yet to be placed is no place to aim at.
func _goes_with_pointer(hit: TickHit, pointer: Vector2, is_press: bool) -> bool:
	var node := hit.node
	if not _there_at_press.has(node.get_instance_id()):
		return true
	if not is_press and is_instance_valid(_pressed) and _pressed.is_inside_tree():
		if node == _pressed or _pressed.is_ancestor_of(node):
			return not _to_screen(_pressed).is_equal_approx(_pressed_at)
	var is_at_pointer := node is Node2D and _to_screen(node).origin.distance_to(pointer) < _CLOSE
	return is_at_pointer and hit.rank != TickRank.LISTENS


func _list_hits(nodes: Array[Node], point: Vector2) -> Array[TickHit]:
	var hits: Array[TickHit] = []
	var screen_area := _tree.root.get_visible_rect().get_area()
	for node: Node in nodes:
		var hit := _hit_flat(node, point) if node is CanvasItem else null
		if node.is_class("Camera3D") and node.get(&"current"):
			hit = _hit_in_space(node, point)
		if hit == null or not TickLooks.is_visible(hit.node):
			continue
		if TickListing.inputs_of(hit.node) not in [[], ["hover"]]:
			hit.rank = TickRank.LISTENS
		if hit.rank != TickRank.SHOWS or hit.area < _BACKDROP * screen_area:
			hits.append(hit)
	hits.sort_custom(
		func(one: TickHit, other: TickHit) -> bool:
			return one.rank < other.rank if one.rank != other.rank else one.area < other.area
	)
	return hits


static func _hit_flat(item: CanvasItem, point: Vector2) -> TickHit:
	var hit := TickHit.new()
	var rect := Rect2()
	hit.node = item
	hit.rank = TickRank.SHOWS
	if item.get_parent().is_class("CollisionObject2D") and ("shape" in item or "polygon" in item):
		hit.node = item.get_parent()
		hit.rank = TickRank.COLLIDES
		rect = _bounds_of_shape(item)
	else:
		rect = TickProjection.local_rect(item)
	if not (rect.has_area() and item.is_visible_in_tree()):
		return null
	var transform := _to_screen(item)
	hit.area = absf(transform.determinant()) * rect.get_area()
	if not hit.area > 0.0 or not rect.has_point(transform.affine_inverse() * point):
		return null
	var corners: Variant = item.get(&"polygon")
	if (
		corners is PackedVector2Array
		and not Geometry2D.is_point_in_polygon(transform.affine_inverse() * point, corners)
	):
		return null
	var local := _to_screen(hit.node).affine_inverse() * point
	hit.position = [local.x, local.y]
	return hit


static func _bounds_of_shape(shape: CanvasItem) -> Rect2:
	if shape.get(&"shape"):
		return shape.get(&"shape").get_rect()
	var bounds := Rect2()
	for corner: Vector2 in shape.get(&"polygon") if "polygon" in shape else []:
		bounds = bounds.expand(corner) if bounds != Rect2() else Rect2(corner, Vector2.ZERO)
	return bounds


static func _hit_in_space(camera: Node, point: Vector2) -> TickHit:
	var transform := _viewport_to_screen(camera.get_viewport())
	if not transform.is_finite():
		return null
	var found := TickCover.pick_in_space(camera, transform.affine_inverse() * point)
	if found.get("collider") == null:
		return null
	var hit := TickHit.new()
	hit.node = found["collider"]
	hit.rank = TickRank.COLLIDES
	hit.area = INF  # Whatever is flat lies before it.
	var local: Vector3 = hit.node.call(&"to_local", found["position"])
	hit.position = [local.x, local.y, local.z]
	return hit


static func _to_screen(node: Node) -> Transform2D:
	if node is not CanvasItem:
		return Transform2D.IDENTITY
	return _viewport_to_screen(node.get_viewport()) * node.call(&"get_global_transform_with_canvas")


static func _viewport_to_screen(viewport: Viewport) -> Transform2D:
	var origin := TickProjection.to_screen(viewport, Vector2.ZERO)
	return Transform2D(
		TickProjection.to_screen(viewport, Vector2.RIGHT) - origin,
		TickProjection.to_screen(viewport, Vector2.DOWN) - origin,
		origin
	)
