@tool
extends Node
## In an editor started with `-- inspect`: prints the inspector's labels for each node of a scene.


func _ready() -> void:
	if not Engine.is_editor_hint() or "inspect" not in OS.get_cmdline_user_args():
		return
	var editor: Object = Engine.get_singleton(&"EditorInterface")
	await get_tree().process_frame
	while editor.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	var scene: PackedScene = load("res://misconfigured.tscn")
	var root := scene.instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE)
	add_child(root)
	for agent: Node in root.get_children():
		editor.inspect_object(agent, "", true)
		await get_tree().process_frame
		for label: Label in editor.get_inspector().find_children("*", "Label", true, false):
			print("inspector ", agent.name, ": ", label.text.replace("\n", " "))
	print("channel ", ProjectSettings.get_setting("tickbridge/connection/channel"))
	editor.inspect_object(null, "", true)
	get_tree().quit()
