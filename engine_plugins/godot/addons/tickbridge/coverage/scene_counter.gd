extends RefCounted
## Counts each scene's instances as they enter the tree. The launcher's probes count the scripts.

# The counter of each scene, by its path.
static var _counters := {}


static func watch(counters: Dictionary) -> void:
	for path: String in counters:
		var counter: float = counters[path]
		_counters[path] = int(counter)
	(Engine.get_main_loop() as SceneTree).node_added.connect(_count)


# Reading a property would call the node's own `_get`, so the addon asks games' nodes by methods.
static func _count(node: Node) -> void:
	if node.get_scene_file_path():
		var counter: int = _counters.get(node.get_scene_file_path(), -1)
		TickCounters.hit(counter)
