@tool
extends Node
## In an editor: prints each sensor's warnings, and how many vertices it draws, as JSON.


func _ready() -> void:
	if not Engine.is_editor_hint() or "check" not in OS.get_cmdline_user_args():
		return
	var editor: Object = Engine.get_singleton(&"EditorInterface")
	await get_tree().process_frame
	while editor.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	var root: Node = load("res://edited.tscn").instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE)
	add_child(root)
	root.get_node("Agent/rays_2d").ray_count = 5
	for frame: int in 3:
		await get_tree().process_frame
	var report := {}
	for sensor: Node in root.get_node("Agent").get_children():
		report[sensor.name] = [sensor._get_configuration_warnings(), _count_vertices(sensor)]
	print("report ", JSON.stringify(report))
	get_tree().quit()


func _count_vertices(sensor: Node) -> int:
	for holder: Node in get_tree().get_nodes_in_group(&"tickbridge_overlays"):
		if sensor.is_ancestor_of(holder) and holder.mesh.get_surface_count() > 0:
			return holder.mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX].size()
	return 0
