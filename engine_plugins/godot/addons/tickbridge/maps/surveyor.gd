extends RefCounted
## The commands with which a report draws a level: its outlines, its picture and the screen.
## A picture is [code]{size, pixels}[/code], with four bytes a pixel.

const TickCapture := preload("../sensors/capture.gd")
const TickOutlines := preload("outlines.gd")
# How far below its ceiling a picture from above reaches, in metres.
const _DEPTH := 2000.0

var _tree := Engine.get_main_loop() as SceneTree


## The collision shapes in 2 or 3 dimensions; with 0, in those that have more. In 2D, `screen` is
## the part of the world that the game shows.
func outline(dimensions: int) -> Dictionary:
	var nodes := _tree.root.find_children("*", "", true, false)
	if dimensions == 0:
		var in_3d := nodes.filter(func(node: Node) -> bool: return node is Node3D).size()
		var in_2d := nodes.filter(func(node: Node) -> bool: return node is Node2D).size()
		dimensions = 3 if in_3d > in_2d else 2
	var outlines := TickOutlines.new()
	for node: Node in nodes:
		if node.is_class("Node%dD" % dimensions):
			outlines.add_node(node)
	var viewport := _find_viewport(dimensions)
	var screen := viewport.canvas_transform.affine_inverse() * viewport.get_visible_rect()
	var sides := [screen.position.x, screen.position.y, screen.end.x, screen.end.y]
	return outlines.to_message().merged({"dimensions": dimensions, "screen": sides})


## The world between two corners, with no background. In 3D it is seen from above, and what is
## higher than [param ceiling] is left out.
func photograph(
	dimensions: int, from: Vector2, to: Vector2, size: Vector2i, ceiling: float
) -> Dictionary:
	var level := _find_viewport(dimensions)
	var viewport := SubViewport.new()
	viewport.size = size
	viewport.transparent_bg = true
	viewport.render_target_update_mode = SubViewport.UPDATE_ONCE
	viewport.canvas_item_default_texture_filter = level.canvas_item_default_texture_filter
	var hidden: Array[Node] = []
	if dimensions == 2:
		viewport.world_2d = level.find_world_2d()
		viewport.disable_3d = true
		# These are placed for the game's camera alone.
		hidden = level.find_children("*", "Parallax2D", true, false)
		hidden = hidden.filter(func(node: Node) -> bool: return node.get(&"visible"))
	else:
		viewport.world_3d = level.find_world_3d()
		viewport.mesh_lod_threshold = 0.0
		viewport.add_child(_make_camera(level, Rect2(from, to - from), ceiling))
	_tree.root.add_child(viewport)
	var scale := Vector2(size) / (to - from)
	viewport.canvas_transform = Transform2D(0.0, scale, 0.0, -from * scale)
	for node: Node in hidden:
		node.set(&"visible", false)
	var picture := _draw(viewport)
	for node: Node in hidden:
		node.set(&"visible", true)
	viewport.free()
	return picture


func get_tick_rate() -> int:
	return Engine.physics_ticks_per_second


## What a player would see. `at` is where [param place] is on it, from 0 to 1, or null.
func take_screenshot(place: Array) -> Dictionary:
	var root := _tree.root
	var camera := root.get_camera_3d()
	var at := Vector2.INF
	if place.size() == 2:
		at = root.canvas_transform * Vector2(place[0], place[1])
	elif place.size() == 3 and camera:
		var point := Vector3(place[0], place[1], place[2])
		at = Vector2.INF if camera.is_position_behind(point) else camera.unproject_position(point)
	var screen := root.get_visible_rect()
	# Godot draws most SubViewports only if the frame before has shown them, and there was none.
	var insets: Array[Viewport] = []
	for inset: SubViewport in root.find_children("*", "SubViewport", true, false):
		if inset.render_target_update_mode > SubViewport.UPDATE_ONCE:
			insets.append(inset)
	var shot := _draw(root, insets)
	shot["at"] = [at.x / screen.size.x, at.y / screen.size.y] if screen.has_point(at) else null
	return shot


# The level may be in a SubViewport, as in a split screen or a game with large pixels.
func _find_viewport(dimensions: int) -> Viewport:
	var counts := {_tree.root: 0}
	var best: Viewport = _tree.root
	for node: Node in _tree.root.find_children("*", "Node%dD" % dimensions, true, false):
		var viewport := node.get_viewport()
		counts[viewport] = counts.get(viewport, 0) + 1
		best = viewport if counts[viewport] > counts[best] else best
	return best


func _make_camera(level: Viewport, area: Rect2, ceiling: float) -> Camera3D:
	var camera := Camera3D.new()
	camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	camera.set_orthogonal(area.size.y, 0.01, _DEPTH)
	camera.position = Vector3(area.get_center().x, ceiling, area.get_center().y)
	camera.rotation.x = -PI / 2.0
	camera.attributes = CameraAttributesPractical.new()  # with no blur
	var environment := level.find_world_3d().environment
	if level.get_camera_3d() and level.get_camera_3d().environment:
		environment = level.get_camera_3d().environment
	if environment:
		camera.environment = environment.duplicate()
		camera.environment.fog_enabled = false
		camera.environment.volumetric_fog_enabled = false
	return camera


func _draw(viewport: Viewport, others: Array[Viewport] = []) -> Dictionary:
	others.append(viewport)
	TickCapture.draw(_tree.root, others)
	var image := viewport.get_texture().get_image()
	var is_linear := viewport.use_hdr_2d
	image.convert(Image.FORMAT_RGBA8)
	if is_linear and image.has_method(&"linear_to_srgb"):
		image.call(&"linear_to_srgb")
	return {"size": image.get_size(), "pixels": image.get_data()}
