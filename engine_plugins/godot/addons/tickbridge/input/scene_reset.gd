extends RefCounted
## Puts a game back to its start without a new process.

static var _variables: Dictionary = {}  # by autoload's name, its script's variables by theirs
static var _first_children: Dictionary = {}  # the ids of the root's children at the start
static var _arrivals := 0  # of input agents in the tree
static var _departures := 0


## The TickBridge autoload. Scripts that it preloads cannot use its name.
static func bridge() -> Node:
	return (Engine.get_main_loop() as SceneTree).root.get_node_or_null(^"TickBridge")


## Notes each autoload's variables as they are once it is ready. Only the first call counts.
static func remember_autoloads(tree: SceneTree) -> void:
	if not _first_children.is_empty():
		return
	for child: Node in tree.root.get_children():
		_first_children[child.get_instance_id()] = true
		if child == bridge() or not ProjectSettings.has_setting("autoload/" + child.name):
			continue
		if child.is_node_ready():
			_remember(child)
		else:
			child.ready.connect(func() -> void: _remember(child), CONNECT_ONE_SHOT)


static func note_arrival() -> void:
	_arrivals += 1


static func note_departure() -> void:
	_departures += 1


## Rebuilds it after so much of the game's time, unless there has been an input agent meanwhile.
static func rebuild_unless_replaced(tree: SceneTree, scene_file: String, seconds: float) -> void:
	if _arrivals == _departures:
		var timer := tree.create_timer(seconds, true, true, true)
		timer.timeout.connect(_rebuild_if_deserted.bind(scene_file, _arrivals))


## The old scene leaves the tree at once, and the new one enters it at the end of the frame.
static func rebuild(tree: SceneTree, scene_file: String) -> void:
	if scene_file.is_empty():
		var text := "TickInputAgent cannot rebuild a scene that has no file. Save the scene."
		bridge().call(&"report_error", text)
		return
	var scene: PackedScene = load(scene_file)
	# Games often add bullets and effects beside the scene.
	for child: Node in tree.root.get_children():
		if child != tree.current_scene and not _first_children.has(child.get_instance_id()):
			tree.root.remove_child(child)
			child.queue_free()
	tree.paused = false
	tree.change_scene_to_packed(scene)
	# Without a reference, Godot would read the scene from its file every time.
	bridge().set_meta(&"rebuilt_scene", scene)
	for autoload: String in _variables:
		_restore(tree.root.get_node_or_null(autoload))


static func _rebuild_if_deserted(scene_file: String, arrivals: int) -> void:
	if _arrivals == arrivals:
		rebuild(Engine.get_main_loop() as SceneTree, scene_file)


static func _remember(autoload: Node) -> void:
	var values := {}
	for property: Dictionary in autoload.get_property_list():
		var usage: int = property["usage"]
		var variable: String = property["name"]
		if usage & PROPERTY_USAGE_SCRIPT_VARIABLE and typeof(autoload.get(variable)) != TYPE_OBJECT:
			values[variable] = autoload.get(variable)
	_variables[str(autoload.name)] = values.duplicate(true)


static func _restore(autoload: Node) -> void:
	if autoload == null:
		return
	var remembered: Dictionary = _variables[str(autoload.name)]
	var values := remembered.duplicate(true)
	for variable: String in values:
		var now: Variant = autoload.get(variable)
		if typeof(now) != typeof(values[variable]) or now != values[variable]:
			autoload.set(variable, values[variable])
