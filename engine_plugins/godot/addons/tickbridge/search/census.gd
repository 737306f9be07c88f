extends RefCounted
## Counts the nodes that have come since a mark and that still exist, to tell whether they leak.

const TickLooks := preload("../driver/looks.gd")
const TickVariables := preload("variables.gd")
const _MARK := &"tickbridge_census"  # of the bridge
# What is so far from the camera has been left behind: in screens, or in 3D in metres.
const _FAR_2D := 10.0
const _FAR_3D := 300.0
# These draw nothing, unless a script does.
const _BLANK: Array[String] = ["Node2D", "Control", "Marker2D", "AudioStreamPlayer2D"]
const _BLANK_BASES: Array[String] = ["CollisionObject2D", "CollisionShape2D", "CollisionPolygon2D"]


## `kinds` has, for each script, scene or class, how many are new and how many of those a player
## cannot see. A node below a new one is not counted. `orphans` are the new nodes outside the tree.
## With [param marks], the nodes of this moment are the old ones from now on.
static func take(bridge: Node, marks: bool) -> Dictionary:
	var tree := bridge.get_tree()
	var nodes := tree.root.find_children("*", "", true, false)
	var orphans := int(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT))
	if marks or not bridge.has_meta(_MARK):
		var ids := {tree.root.get_instance_id(): true}
		for node: Node in nodes:
			ids[node.get_instance_id()] = true
		bridge.set_meta(_MARK, [ids, orphans])
	var old: Dictionary = bridge.get_meta(_MARK)[0]
	var kinds := {}
	for node: Node in nodes:
		if not old.has(node.get_instance_id()) and old.has(node.get_parent().get_instance_id()):
			var counts: Array = kinds.get_or_add(_kind_of(node), [0, 0])
			counts[0] += 1
			counts[1] += int(not _is_seen(node))
	return {"kinds": kinds, "orphans": orphans - bridge.get_meta(_MARK)[1], "paused": tree.paused}


# Godot renames all but the first of several that were given one name.
static func _kind_of(node: Node) -> String:
	var kind := (
		node.get_scene_file_path() if node.get_scene_file_path() else TickVariables.kind_of(node)
	)
	return kind if kind.begins_with("res://") else node.get_class()


static func _is_seen(top: Node) -> bool:
	for node: Node in [top] + top.find_children("*", "", true, false):
		if _draws(node) and TickLooks.is_visible(node) and not _is_far(node):
			return true
	return false


static func _draws(node: Node) -> bool:
	if "Particles" in node.get_class() and node.get(&"emitting") == false:
		return false
	if node is not CanvasItem:
		return node.is_class("VisualInstance3D")
	var is_blank := node.get_class() in _BLANK or _BLANK_BASES.any(node.is_class)
	var script: Script = node.get_script()
	return not is_blank or (script != null and node.has_method(&"_draw"))


# A list that scrolls keeps its lines on purpose, so a Control is never far.
static func _is_far(node: Node) -> bool:
	var viewport := node.get_viewport()
	if node is Node2D:
		var screen := viewport.get_visible_rect()
		var point: Vector2 = node.call(&"get_global_transform_with_canvas").origin
		return not screen.grow(_FAR_2D * screen.size.x).has_point(point)
	var camera: Node = null if node is Control else viewport.call(&"get_camera_3d")
	if camera == null:
		return false
	return camera.get(&"global_position").distance_to(node.get(&"global_position")) > _FAR_3D
