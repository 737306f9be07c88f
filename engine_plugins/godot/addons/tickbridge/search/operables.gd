extends RefCounted
## Lists what a person could operate now, and the things in the world that one could point at.

const TickCover := preload("../driver/cover.gd")
const TickListing := preload("../driver/listing.gd")
const TickLooks := preload("../driver/looks.gd")
const TickPointer := preload("../driver/pointer.gd")
const TickProjection := preload("../driver/projection.gd")
const TickVariables := preload("variables.gd")
# Of the driver's points on a Control: the middle and two sides, since the cards of a hand overlap.
const _SOME_POINTS: Array[int] = [0, 8, 14]
const _PICTURES: Array[StringName] = [&"texture", &"texture_normal", &"icon"]
const _MOST_OPERABLES := 200
const _MOST_THINGS := 40
const _MOST_BOXES := 8
const _MOST_ALIKE := 6  # things of one kind
const _MOST_CHARACTERS := 60
const _MOST_PARTS := 12  # nodes of one operable whose pictures are compared
const _RECHECK_LOOKS := 16  # A body may begin to listen at any time.

var _root := (Engine.get_main_loop() as SceneTree).root
var _variables: TickVariables
var _is_skipped: Callable
var _controls := {}  # by id, in the order of their coming
var _bodies := {}  # by id, whether it listens
var _described := {}  # by id: the layout for which it was described, and that description
var _boxes := []
var _cover: TickCover
var _told := 0
var _looks := 0


func _init(variables: TickVariables, is_skipped: Callable) -> void:
	_variables = variables
	_is_skipped = is_skipped


func follow(node: Node) -> void:
	if node is Control or node is PopupMenu or node is TouchScreenButton:
		_controls[node.get_instance_id()] = true
	elif node.is_class("CollisionObject2D") or node.is_class("CollisionObject3D"):
		_bodies[node.get_instance_id()] = TickProjection.is_picked(node)


## Adds `texts`, `things`, `boxes`, and `operables` unless they are the same as last time.
func add_to(view: Dictionary, tells_all: bool) -> void:
	_looks += 1
	_cover = TickCover.new()
	var shown: Array[Node] = []
	var layout := [_root.get_tree().paused, _root.get_embedded_subwindows().size()]
	var texts := []
	for id: int in _controls.keys():
		var node := instance_from_id(id) as Node
		var control := node as Control
		if node == null or not node.is_inside_tree():
			_controls.erase(id)
			_described.erase(id)
		elif control == null:
			if TickLooks.is_visible(node):
				shown.append(node)
		elif control.is_visible_in_tree():
			if control is Label or control is RichTextLabel:
				texts.append(control.get(&"text").left(4 * _MOST_CHARACTERS))
			if control.mouse_filter != Control.MOUSE_FILTER_IGNORE:
				shown.append(control)
				layout.append([id, control.get_global_transform_with_canvas(), control.size])
	var operables := _describe_all(shown + _listening_bodies(), layout.hash())
	if operables.hash() != _told or tells_all:
		_told = operables.hash()
		view["operables"] = operables
	view["texts"] = texts
	view["things"] = _list_things()
	view["boxes"] = _boxes


## A few things of each of these kinds, on the screen or not.
func locate(kinds: Array) -> Array:
	var things := []
	for kind: String in kinds:
		things.append_array(_things_of(kind, true))
	return things


func _listening_bodies() -> Array[Node]:
	var listening: Array[Node] = []
	for id: int in _bodies.keys():
		if _bodies[id] or _looks % _RECHECK_LOOKS == 2:
			var body := instance_from_id(id) as Node
			if body == null or not body.is_inside_tree():
				_bodies.erase(id)
				_described.erase(id)
			elif _bodies[id] or TickProjection.is_picked(body):
				_bodies[id] = true
				if body.call(&"is_visible_in_tree") and _origin_on_screen(body, 0.5).is_finite():
					listening.append(body)
	return listening


func _describe_all(nodes: Array[Node], layout: int) -> Array:
	var operables := []
	_boxes = []
	for node: Node in nodes:
		var id := node.get_instance_id()
		var inputs := TickListing.inputs_of(node)
		if inputs.is_empty() and _boxes.size() < _MOST_BOXES and _is_a_box(node):
			var middle: Vector2 = node.get_global_transform_with_canvas() * (node.size / 2)
			_boxes.append(_name(node, TickProjection.to_screen(node.get_viewport(), middle)))
		if inputs.is_empty() or not (TickLooks.is_visible(node) and node.can_process()):
			continue
		var holder := _variables.holder_of(_keeper_of(node))
		var own_layout := [
			layout, node.get_path(), node.get(&"text"), holder.identity if holder else ""
		]
		if _bodies.has(id):
			own_layout.append(_origin_on_screen(node, 0.5))
		if not _described.has(id) or _described[id][0] != own_layout:
			_described[id] = [own_layout, _describe(node, inputs)]
		if _described[id][1] and operables.size() < _MOST_OPERABLES:
			var flags := holder.flags if holder else ""
			var now := {"is_enabled": TickLooks.is_enabled(node), "flags": flags}
			operables.append(now.merged(_described[id][1]))
	return operables


# A plain picture or panel that is neither an icon nor a backdrop. A game may test drops against it.
static func _is_a_box(node: Node) -> bool:
	if not (node is ColorRect or node is TextureRect or node is Panel or node is NinePatchRect):
		return false
	var share: float = node.get_rect().get_area() / node.get_viewport_rect().get_area()
	return share > 0.005 and share < 0.5 and TickListing.inputs_of(node.get_parent()).is_empty()


# Empty if no click would reach it.
func _describe(node: Node, inputs: Array) -> Dictionary:
	var point := _find_point(node)
	if not point.is_finite():
		return {}
	var keeper := _keeper_of(node)
	var holder := _variables.holder_of(keeper)
	var described := _name(node, point)
	described["inputs"] = inputs
	described["label"] = TickLooks.text_of(node).left(_MOST_CHARACTERS)
	described["is_skipped"] = _is_skipped.call(node)
	if "fill" in inputs:  # Its text is whatever was typed.
		described["label"] = ""
	if node is BaseButton and not node.get(&"toggle_mode"):
		described["widget"] = "button"
	elif node is Control or node is Window:
		described["widget"] = "toggle" if node is BaseButton else "control"
	var held := TickVariables.kind_of(keeper) + holder.identity if holder else ""
	described["identity"] = [held, _pictures_of(node)].hash()
	var list: Node = node.call(&"get_popup") if node is MenuButton else node
	if "select" in inputs:
		described["options"] = list.get(&"tab_count" if list is TabBar else &"item_count")
	if node is Control:
		described["area"] = []
		for corner: Vector2 in [Vector2.ZERO, node.get(&"size")]:
			var at: Vector2 = node.call(&"get_global_transform_with_canvas") * corner
			at = TickProjection.to_screen(node.get_viewport(), at)
			described["area"].append_array([at.x, at.y])
	return described


# Things of one kind often differ only in an icon, as the rooms on a map do.
static func _pictures_of(node: Node) -> PackedStringArray:
	var pictures := PackedStringArray()
	var parts: Array[Node] = [node]
	for part: Node in parts:  # It grows meanwhile.
		for property: StringName in _PICTURES:
			var picture: Variant = ClassDB.class_get_property(part, property)
			if picture is Texture2D:
				pictures.append(picture.resource_path)
		parts.append_array(part.get_children().slice(0, _MOST_PARTS - parts.size()))
	return pictures


func _find_point(node: Node) -> Vector2:
	if node is Window:
		return Vector2(node.get(&"position") + node.get(&"size") / 2)
	var points := TickProjection.points_on(node)
	if node is Control and not node.get_rect().has_area():
		return Vector2.INF
	if node is Control and points.size() > _SOME_POINTS[-1]:
		points = PackedVector2Array(_SOME_POINTS.map(func(at: int) -> Vector2: return points[at]))
	else:
		points = points.slice(0, 1)
	for point: Vector2 in points:
		if _cover.find_obstacle(node, point).is_empty():
			return TickProjection.to_screen(node.get_viewport(), point)
	return Vector2.INF


# A button's or an area's state is often kept by the scene that it is a part of.
func _keeper_of(node: Node) -> Node:
	var scene := node.get_owner()
	var is_a_part := scene != null and scene != node.get_tree().current_scene
	return scene if is_a_part and _variables.holder_of(node) == null else node


# With a captured mouse one can turn to a thing that is off the screen, or behind one.
func _list_things() -> Array:
	var things := []
	var is_captured := TickPointer.is_captured()
	for kind: String in _variables.kinds:
		things.append_array(_things_of(kind, is_captured))
	# Kinds come in the order of their first sight, so the scenery is first and what is new is last.
	return things.slice(-_MOST_THINGS) if things.size() > _MOST_THINGS else things


func _things_of(kind: String, is_anywhere: bool) -> Array:
	var things := []
	for id: int in _variables.kinds.get(kind, {}):
		var node := instance_from_id(id) as Node
		if node == null or not (node is Node2D or node.is_class("Node3D")):
			break
		if node.get_parent() == _root or node.has_method(&"get_used_cells"):
			break
		if node is Camera2D or node.is_class("Camera3D") or not node.is_inside_tree():
			break
		var point := _origin_on_screen(node, 0.0)
		if (point.is_finite() or is_anywhere) and node.call(&"is_visible_in_tree"):
			var at: Variant = node.get(&"global_position")
			if at.is_finite():
				things.append(_name(node, point if point.is_finite() else Vector2.ZERO))
				things[-1]["place"] = [at.x, at.y] if node is Node2D else [at.x, at.y, at.z]
			if things.size() == _MOST_ALIKE:
				break
	return things


# Vector2.INF if it is farther outside than this share of the screen.
static func _origin_on_screen(node: Node, margin: float) -> Vector2:
	var viewport := node.get_viewport()
	var point := Vector2.INF
	if node is Node2D:
		point = node.call(&"get_global_transform_with_canvas").origin
	else:
		var camera: Node = viewport.call(&"get_camera_3d")
		var place: Vector3 = node.get(&"global_position")
		if camera and not camera.call(&"is_position_behind", place):
			if not place.is_equal_approx(camera.get(&"global_position")):
				point = camera.call(&"unproject_position", place)
	var screen := viewport.get_visible_rect()
	if not screen.grow(margin * screen.size.x).has_point(point):
		return Vector2.INF
	return TickProjection.to_screen(viewport, point)


static func _name(node: Node, point: Vector2) -> Dictionary:
	var kind := TickVariables.kind_of(node)
	if not node.get_script() and not node.get_scene_file_path() and node.get_owner():
		kind = "%s %s" % [node.get_owner().get_scene_file_path(), kind]
	var on_screen := [roundf(point.x), roundf(point.y)]
	return {"kind": kind, "path": str(node.get_path()), "point": on_screen, "place": []}
