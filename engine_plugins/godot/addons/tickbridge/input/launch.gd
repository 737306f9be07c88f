extends RefCounted
## Adds an agent to a game that has none, when the hub's parameters ask for it. Recordings keep
## their parameters, so a replay gets the same agent.

const SceneReset := preload("scene_reset.gd")

const _ADD_AGENT := "tickbridge.input_agent"
const _EXPLORE := "tickbridge.explore"  # Only older recordings have it.


static func watch(bridge: Node) -> void:
	if bridge.call(&"get_parameter", _EXPLORE):
		bridge.tree_entered.connect(func() -> void: _add(bridge, "recorded_explorer.gd"))
	elif bridge.call(&"get_parameter", _ADD_AGENT):
		bridge.tree_entered.connect(func() -> void: _add(bridge, "launched_agent.gd"))


# These scripts are loaded late, so that no other game pays for compiling them.
static func _add(bridge: Node, file: String) -> void:
	var own_script: Script = bridge.get_script()
	var script: GDScript = load(own_script.resource_path.get_base_dir().path_join("input/" + file))
	var node: Node = script.new()
	SceneReset.remember_autoloads(bridge.get_tree())
	bridge.add_child(node)
