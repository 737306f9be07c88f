@tool
extends RefCounted
## Copies a trained policy into the project, and gives it to agents in a way that can be undone.

const TickAgentValues := preload("agent_values.gd")
const TickAgentWarnings := preload("agent_warnings.gd")
const TickPlaces := preload("../panel/places.gd")
const TickProjectText := preload("../../project_text.gd")
const _FOLDER := "res://bots"


## Await it for a sentence on what became of it.
static func use(file: String, behavior: String, scene: String) -> String:
	var path := _copy(file)
	if path.is_empty():
		return "%s could not be copied to %s." % [file, _FOLDER]
	await _open(scene)
	var agents := _find_agents(behavior)
	# A change to a node inside an instance is not saved, so it is made in that node's own scene.
	if agents and not agents.any(_is_editable):
		await _open(agents[0].owner.scene_file_path)
		agents = _find_agents(behavior)
	# The game may spawn its player, and an open scene's instances may be older than their file.
	var homes := _list_scenes_of(behavior) if agents.is_empty() else []
	if homes.size() == 1:
		await _open("res://" + homes[0])
		agents = _find_agents(behavior)
	agents = agents.filter(_is_editable)
	if agents.is_empty():
		var text := "The policy is now %s. A script makes the agents of '%s', so give them"
		return text % [path, behavior] + ' `policy = load("%s")` there.' % path
	var history := EditorInterface.get_editor_undo_redo()
	var root := EditorInterface.get_edited_scene_root()
	history.create_action("Use Policy", UndoRedo.MERGE_DISABLE, root)
	for agent: Node in agents:
		history.add_do_property(agent, &"policy", load(path))
		history.add_undo_property(agent, &"policy", agent.get(&"policy"))
	history.commit_action()
	EditorInterface.edit_node(agents[0])
	var whom := str(agents[0].name) if agents.size() == 1 else "%d agents" % agents.size()
	return "%s now plays %s in %s. Run the game to see it." % [path, whom, root.scene_file_path]


# The editor ignores a request to open a scene until it has finished with the one before.
static func _open(scene: String) -> void:
	if scene != TickPlaces.get_open_scene():
		EditorInterface.open_scene_from_path(scene)
		await EditorInterface.get_base_control().get_tree().process_frame


# An earlier policy stays as it is, since an undo or another scene may need it.
static func _copy(file: String) -> String:
	DirAccess.make_dir_absolute(_FOLDER)
	for earlier: String in TickPlaces.list_with_times(_FOLDER):
		var is_policy := earlier.get_extension() == file.get_extension()
		if is_policy and FileAccess.get_md5(_FOLDER.path_join(earlier)) == FileAccess.get_md5(file):
			return _FOLDER.path_join(earlier)
	var path := TickPlaces.unused(_FOLDER.path_join(file.get_file()))
	if DirAccess.copy_absolute(file, path) != OK:
		return ""
	EditorInterface.get_resource_filesystem().scan_sources()
	return path


static func _find_agents(behavior: String) -> Array[Node]:
	var agents := TickAgentWarnings.find_agents(EditorInterface.get_edited_scene_root())
	var has_it := func(agent: Node) -> bool:
		return TickAgentValues.new(agent).read("behavior") == behavior
	return agents.filter(has_it)


static func _list_scenes_of(behavior: String) -> Array:
	TickProjectText.forget()
	var scenes: Dictionary = TickProjectText.read().scenes
	var line := "\nbehavior = %s\n" % var_to_str(behavior)
	return scenes.keys().filter(func(path: String) -> bool: return line in scenes[path])


static func _is_editable(node: Node) -> bool:
	var root := EditorInterface.get_edited_scene_root()
	return node == root or node.owner == root or root.is_editable_instance(node.owner)
