extends RefCounted
## Tells a Godot RL Agents game from others, which then need not compile the rest of this folder.

const SYNC_PATH := "res://addons/godot_rl_agents/sync.gd"
const SYNC_CLASS := &"Sync"
const _TAKEOVER_PATH := "res://addons/tickbridge/godot_rl/takeover.gd"


static func watch(bridge: Node, runtime: TickRuntime) -> void:
	if _has_addon():
		var takeover: GDScript = load(_TAKEOVER_PATH)
		# The signals that it connects to do not keep it alive.
		bridge.set_meta(&"godot_rl_takeover", takeover.new(bridge, runtime))


static func _has_addon() -> bool:
	for entry: Dictionary in ProjectSettings.get_global_class_list():
		if entry["class"] in [SYNC_CLASS, &"AIController2D", &"AIController3D"]:
			return true
	return ResourceLoader.exists(SYNC_PATH)
