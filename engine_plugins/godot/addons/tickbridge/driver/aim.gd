extends RefCounted
## Chooses the one node that a person could click now, and a point on it.

## What is asked of a node. Each includes those before it.
enum TickNeed { PLACED, VISIBLE, UNCOVERED, ENABLED }

const TickCover := preload("cover.gd")
const TickFinder := preload("finder.gd")
const TickLooks := preload("looks.gd")
const TickNames := preload("../input/names.gd")
const TickProblem := preload("problem.gd")
const TickProjection := preload("projection.gd")
const _MOST_EXPLAINED := 3


class TickSpot:
	var node: Node  # null for a bare point
	var point: Vector2  # on the screen

	func _init(on: Node, at: Vector2) -> void:
		node = on
		point = at


## A spot or a problem. [param place] has a `target`, a `position`, or both.
static func choose(finder: TickFinder, place: Dictionary, need: TickNeed, explains: bool) -> Object:
	if place["target"].is_empty():
		return TickSpot.new(null, Vector2(place["position"][0], place["position"][1]))
	var nodes := finder.find(place["target"])
	if nodes.is_empty():
		return finder.explain_none(place["target"], explains)
	var cover := TickCover.new()
	var spots: Array[TickSpot] = []
	var reasons := PackedStringArray()
	for node: Node in nodes:
		var spot := on_node(node, place["position"], need, cover)
		if spot is TickSpot:
			spots.append(spot)
		elif reasons.size() < _MOST_EXPLAINED:
			reasons.append(spot.get(&"text"))
	if spots.size() > 1:
		return TickFinder.explain_many(spots.map(func(spot: TickSpot) -> Node: return spot.node))
	return spots[0] if spots else TickProblem.new("; ".join(reasons))


static func on_node(node: Node, offset: Variant, need: TickNeed, cover: TickCover) -> Object:
	var reason := ""
	if need >= TickNeed.VISIBLE and not TickLooks.is_visible(node):
		reason = "is hidden"
	elif need >= TickNeed.ENABLED and not TickLooks.is_enabled(node):
		reason = "is disabled"
	elif need >= TickNeed.ENABLED and _is_paused(node):
		reason = "is paused"
	else:
		for point: Vector2 in TickProjection.points_on(node, offset):
			var obstacle := cover.find_obstacle(node, point) if need >= TickNeed.UNCOVERED else ""
			var on_screen := (
				Vector2.INF if obstacle else TickProjection.to_screen(node.get_viewport(), point)
			)
			if on_screen.is_finite():
				return TickSpot.new(node, on_screen)
			reason = reason if reason else obstacle
	reason = reason if reason else "has no place on the screen"
	return TickProblem.new("%s %s" % [TickNames.path_of(node), reason])


# A paused sprite can still be clicked, if another node reads the click.
static func _is_paused(node: Node) -> bool:
	return not node.can_process() and (node is Control or TickProjection.is_picked(node))
