extends RefCounted
## Finds the Sync node of a Godot RL Agents game, and puts a driver in its place once a hub is
## there. Until then the game is left exactly as it is.

# Type names here are prefixed, because a `class_name` in the game would win over them.
const GodotRlDriver := preload("driver.gd")
const _SYNC_PATH := "res://addons/godot_rl_agents/sync.gd"
const _SYNC_CLASS := &"Sync"
# A subclass keeps the node's type and members, which a game's scripts may refer to.
const _SILENT_SYNC := """extends "%s"
func _ready(): pass
func _physics_process(_delta): pass
"""
# What Sync's `_initialize` calls to reach its trainer, change the speed and seed the game.
const _SILENT_STEPS := {
	&"connect_to_server": "return true",
	&"_handshake": "pass",
	&"_send_env_info": "pass",
	&"_get_speedup": "return 1",
	&"_set_seed": "pass",
}

var _bridge: Node
var _runtime: TickRuntime
var _tree := Engine.get_main_loop() as SceneTree
var _driver: GodotRlDriver
# A Sync node that started by itself, because there was no hub yet.
var _running_sync: Node


static func watch(bridge: Node, runtime: TickRuntime = bridge.get(&"_runtime")) -> void:
	if _has_addon():
		# The signals that it connects to do not keep it alive.
		bridge.set_meta(&"godot_rl_takeover", new(bridge, runtime))


static func _has_addon() -> bool:
	for entry: Dictionary in ProjectSettings.get_global_class_list():
		if entry["class"] in [_SYNC_CLASS, &"AIController2D", &"AIController3D"]:
			return true
	return ResourceLoader.exists(_SYNC_PATH)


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
	var sync_script := _find_sync_script(node)
	if not sync_script or node.is_node_ready():
		return
	if not _bridge.call(&"is_hub_connected"):
		_running_sync = node
		return
	var is_extended: bool = node.get_script() != sync_script
	var initializes := is_extended and _has_usual_steps(node)
	_silence(node, initializes)
	# Agents join their group when they are ready, so Sync too waits for those above it.
	var last_ready := node.get_parent() if _tree.root.is_node_ready() else _tree.root
	await (node if last_ready.is_node_ready() else last_ready).ready
	if is_instance_valid(node) and _add_driver(node):
		_driver.start(initializes)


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


func _has_usual_steps(sync: Node) -> bool:
	return sync.has_method(&"_initialize") and _SILENT_STEPS.keys().all(sync.has_method)


# Changes the script before Sync's `_ready` can pause the game, sleep and dial its trainer.
func _silence(sync: Node, with_steps: bool) -> void:
	var base: Script = sync.get_script()
	while base.is_built_in():
		base = base.get_base_script()
	var silent := GDScript.new()
	silent.source_code = _SILENT_SYNC % base.resource_path.json_escape()
	if with_steps:
		for step: StringName in _SILENT_STEPS:
			silent.source_code += "func %s(): %s\n" % [step, _SILENT_STEPS[step]]
	if silent.reload() != OK:
		_runtime.report_error("%s cannot be extended. Mend its errors." % base.resource_path)
		return
	var members := {}
	for property: Dictionary in sync.get_property_list():
		if property["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE:
			members[property["name"]] = sync.get(property["name"])
	sync.set_script(silent)
	for member: StringName in members:
		sync.set(member, members[member])
