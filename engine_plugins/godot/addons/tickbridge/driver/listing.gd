extends RefCounted
## Describes nodes, and lists those that say something or that a person could operate.

const TickAim := preload("aim.gd")
const TickCover := preload("cover.gd")
const TickLooks := preload("looks.gd")
const TickNames := preload("../input/names.gd")
const TickProjection := preload("projection.gd")
const MOST_NODES := 500
const _MOST_CHARACTERS := 1000  # of one node's text
const _INPUTS_BY_CLASS := {
	"OptionButton": "select",
	"MenuButton": "select",
	"ItemList": "select",
	"TabBar": "select",
	"PopupMenu": "select",
	"BaseButton": "click",
	"Tree": "click",
	"LineEdit": "fill",
	"TextEdit": "fill",
	"Slider": "drag",
	"ScrollContainer": "scroll",
	"TouchScreenButton": "tap",
}


static func describe_all(nodes: Array[Node]) -> Dictionary:
	var cover := TickCover.new()
	var described := nodes.slice(0, MOST_NODES).map(_describe.bind(cover))
	return {"count": nodes.size(), "nodes": described}


static func list_screen(tree: SceneTree) -> Dictionary:
	var nodes: Array[Node] = []
	for node: Node in TickNames.all_nodes(tree):
		if (TickLooks.own_text(node) or inputs_of(node)) and TickLooks.is_visible(node):
			if node is Window or _is_on_screen(node):
				nodes.append(node)
	return describe_all(nodes)


static func _describe(node: Node, cover: TickCover) -> Dictionary:
	var spot := TickAim.on_node(node, null, TickAim.TickNeed.ENABLED, cover)
	var placed := spot
	if spot is not TickAim.TickSpot:
		placed = TickAim.on_node(node, null, TickAim.TickNeed.PLACED, cover)
	return {
		"path": str(node.get_path()),
		"type": node.get_class(),
		"text": TickLooks.text_of(node).left(_MOST_CHARACTERS),
		"visible": TickLooks.is_visible(node),
		"enabled": TickLooks.is_enabled(node),
		"inputs": inputs_of(node),
		"point": placed.get(&"point"),
		"obstacle": "" if spot == placed and spot is TickAim.TickSpot else spot.get(&"text"),
	}


static func _is_on_screen(node: Node) -> bool:
	var screen := node.get_viewport().get_visible_rect()
	return Array(TickProjection.points_on(node)).any(
		func(point: Vector2) -> bool: return screen.has_point(point)
	)


static func inputs_of(node: Node) -> Array:
	var inputs := []
	if node is not Control and node is not PopupMenu and node is not TouchScreenButton:
		return ["click"] if TickProjection.is_picked(node) else inputs
	for type: String in _INPUTS_BY_CLASS:
		if inputs.is_empty() and node.is_class(type):
			inputs.append(_INPUTS_BY_CLASS[type])
	if node is Control and node.get(&"mouse_filter") != Control.MOUSE_FILTER_IGNORE:
		var is_heard := node.has_method(&"_gui_input") or _is_heard(node, &"gui_input")
		if is_heard and inputs.is_empty():
			inputs.append("click")
		if node.has_method(&"_get_drag_data"):
			inputs.append("drag")
		if node.has_method(&"_can_drop_data"):
			inputs.append("drop")
		if _is_heard(node, &"mouse_entered"):
			inputs.append("hover")
	return inputs


static func _is_heard(node: Node, signal_name: StringName) -> bool:
	return not node.get_signal_connection_list(signal_name).is_empty()
