extends RefCounted
## Finds the Sync node of a Godot RL Agents game, and puts a driver in its place once a hub is
## there, or if the game names a .tbpolicy as a model. Otherwise the game is left exactly as it is.

# Type names here are prefixed, because a `class_name` in the game would win over them.
const GodotRlDetection := preload("detection.gd")
const GodotRlDriver := preload("driver.gd")
const GodotRlModels := preload("models.gd")
const GodotRlSilencer := preload("silencer.gd")
const GodotRlStockRays := preload("stock_rays.gd")
const TickProjectText := preload("../project_text.gd")
const _PATIENCE_SECONDS := 10.0
const _SYNC_PATH := GodotRlDetection.SYNC_PATH
const _SYNC_CLASS := GodotRlDetection.SYNC_CLASS

var _bridge: Node
var _runtime: TickRuntime
var _tree := Engine.get_main_loop() as SceneTree
var _driver: GodotRlDriver
# A Sync node that started by itself, because there was no hub yet.
var _running_sync: Node
var _ray_subclasses := {}


## The addon's own script among the node's script and its bases; null for any other node.
static func _find_sync_script(node: Node) -> Script:
	if not &"action_repeat" in node:
		return null
	var script: Script = node.get_script()
	while script:
		var is_sync := script.resource_path.get_file() == _SYNC_PATH.get_file()
		if is_sync or script.get_global_name() == _SYNC_CLASS:
			return script
		script = script.get_base_script()
	return null


func _init(bridge: Node, runtime: TickRuntime) -> void:
	_bridge = bridge
	_runtime = runtime
	_tree.node_added.connect(_on_node_added)
	bridge.connect(&"hub_connected", _on_hub_connected, CONNECT_DEFERRED)


func _on_node_added(node: Node) -> void:
	if _runtime.is_launched():
		GodotRlStockRays.serve(node, _ray_subclasses)
	var sync_script := _find_sync_script(node)
	if not sync_script or node.is_node_ready():
		return
	if not (_bridge.call(&"is_hub_connected") or GodotRlModels.names_a_policy(node)):
		_running_sync = node
		return
	var is_extended: bool = node.get_script() != sync_script
	var has_own_ready := GodotRlSilencer.has_own_ready(node, sync_script)
	GodotRlSilencer.silence(node, sync_script, _runtime)
	# Agents join their group when they are ready, so Sync too waits for those above it.
	var last_ready := node.get_parent() if _tree.root.is_node_ready() else _tree.root
	if last_ready.is_node_ready():
		# It was added by itself, and the game may go on to set it up.
		_start_when_asked.call_deferred(node, is_extended)
		return
	await last_ready.ready
	if has_own_ready:
		_start_when_asked(node, is_extended)
	else:
		_start(node, is_extended)


# The addon's Sync starts by itself only from its own `_ready`, as its scene becomes ready. A game
# that starts it by hand may have more to set up first.
func _start_when_asked(sync: Variant, is_extended: bool) -> void:
	if not is_instance_valid(sync) or sync.get(&"_tickbridge_was_asked") != false:
		_start(sync, is_extended)
	elif _may_start_by_hand():
		sync.connect(&"_tickbridge_asked", _start.bind(sync, is_extended), CONNECT_ONE_SHOT)
		_tree.create_timer(_PATIENCE_SECONDS).timeout.connect(_warn_of_wait.bind(weakref(sync)))
	else:
		_start(sync, is_extended)


static func _may_start_by_hand() -> bool:
	if not TickProjectText.is_readable():
		return true
	var text: TickProjectText = TickProjectText.read()
	TickProjectText.forget()
	for path: String in text.scripts:
		var source: String = text.scripts[path]
		source = source.replace("func _initialize", "").replace("super._initialize", "")
		var forms := ["_initialize(", "_initialize)", "_initialize.", '_initialize"']
		var is_the_games := not path.begins_with(_SYNC_PATH.get_base_dir().trim_prefix("res://"))
		if is_the_games and forms.any(source.contains):
			return true
	return false


func _warn_of_wait(reference: WeakRef) -> void:
	var sync: Node = reference.get_ref()
	if sync and sync.is_inside_tree() and not sync.get(&"_tickbridge_was_asked"):
		var text := "%s has not started. No agent plays until the game calls its _initialize()."
		_runtime.report_warning(text % sync.get_path())


func _start(sync: Variant, is_extended: bool) -> void:
	if _is_leaving(_driver):  # A level replaces the one before it.
		_driver.get_parent().remove_child(_driver)
		_driver.free()
	if not (is_instance_valid(sync) and sync.is_inside_tree() and _add_driver(sync)):
		return
	# Older copies of the addon cannot initialize before there is a controller.
	var has_work := is_extended or _tree.has_group(GodotRlDriver.GodotRlRoster.GROUP)
	_driver.start(has_work and sync.has_method(&"_tickbridge_initialize"))


static func _is_leaving(node: Variant) -> bool:
	return (
		is_instance_valid(node)
		and (node.is_queued_for_deletion() or _is_leaving(node.get_parent()))
	)


func _on_hub_connected() -> void:
	var sync := _running_sync if is_instance_valid(_running_sync) else null
	# A game that has reached its own trainer stays with it.
	if sync and sync.is_inside_tree() and not sync.get(&"connected") and _add_driver(sync):
		_running_sync = null
		sync.set_physics_process(false)
		_driver.join_running_game()


func _add_driver(sync: Node) -> bool:
	if is_instance_valid(_driver) and _driver.is_inside_tree():
		_runtime.report_warning("%s is left out: a game can have one Sync node." % sync.get_path())
		return false
	_driver = GodotRlDriver.new(_bridge, _runtime)
	sync.add_child(_driver, false, Node.INTERNAL_MODE_BACK)
	return true
