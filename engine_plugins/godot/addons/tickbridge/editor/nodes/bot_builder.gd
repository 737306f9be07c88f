@tool
extends RefCounted
## Makes an input agent with sensors that suit the node which it steers.

const TickChoices := preload("choices.gd")
const _ADDON := "res://addons/tickbridge/"
const _DECISIONS_A_SECOND := 10.0
const _EPISODE_SECONDS := 60.0
const _RAYS := 16
const _MOST_GROUPS := 4  # Each makes every ray's part of the observation longer.
const _METRES_SEEN := 20.0
const _OWN_AXES := r"transform\.[xy]\b|basis\.[xz]\b|basis \*|rotated\((global_)?rotation\b"
const _EYE_HEIGHT := 0.5  # metres; a 3D body's origin is often at its feet


## The agent, with its sensors below it.
static func build(player: Node) -> Node:
	var agent := _make(Node.new(), "tick_input_agent.gd", "Bot")
	var period := maxi(1, roundi(_get_tick_rate() / _DECISIONS_A_SECOND))
	agent.set(&"behavior", String(player.name).to_snake_case() + "_bot")
	agent.set(&"decision_period", period)
	agent.set(&"max_steps", roundi(_EPISODE_SECONDS * _get_tick_rate() / period))
	var is_2d := player is Node2D
	var screen := minf(_get_screen("width"), _get_screen("height"))
	var motion := _make(Node.new(), "sensors/tick_motion_sensor.gd", "Motion")
	motion.set(&"extent", 2.0 * screen if is_2d else _METRES_SEEN)
	motion.set(&"senses_facing", _steers_by_turning(player))
	motion.set(&"senses_floor", _can_stand(player))
	agent.add_child(motion)
	var rays := _make_rays(player, "Rays", _RAYS, screen / 2.0 if is_2d else _METRES_SEEN)
	rays.set(&"stack", 2)  # which shows how things move
	rays.set(&"detectable_groups", _choose_groups(player))
	agent.add_child(rays)
	if not is_2d:
		rays.set(&"start_offset", _EYE_HEIGHT)
		rays.set(&"end_offset", _EYE_HEIGHT)
	if not is_2d and _can_stand(player):
		var ground := _make_rays(player, "Ground", _RAYS / 2, _METRES_SEEN / 4.0)
		ground.set(&"start_offset", 2.0 * _EYE_HEIGHT)
		ground.set(&"end_offset", -2.0 * _EYE_HEIGHT)
		ground.set(&"distances_only", true)
		agent.add_child(ground)
	return agent


static func add(agent: Node, player: Node) -> void:
	var root := EditorInterface.get_edited_scene_root()
	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Add a Bot", UndoRedo.MERGE_DISABLE, root)
	history.add_do_method(player, &"add_child", agent, true)
	for node: Node in [agent] + agent.get_children():
		history.add_do_property(node, &"owner", root)
	history.add_do_reference(agent)
	history.add_undo_method(player, &"remove_child", agent)
	history.commit_action()
	EditorInterface.edit_node(agent)


# Evenly all around. They turn with the player only if the meaning of its keys does.
static func _make_rays(player: Node, title: String, count: int, length: float) -> Node:
	var is_2d := player is Node2D
	var script := "sensors/tick_ray_sensor_%dd.gd" % (2 if is_2d else 3)
	var rays := _make(Node2D.new() if is_2d else Node3D.new(), script, title)
	rays.set(&"ray_count", count)
	rays.set(&"max_degrees", 180.0 * (count - 1) / count)
	rays.set(&"length", length)
	rays.set(&"turns_with_agent", _steers_by_turning(player))
	return rays


# Where the game has no groups, areas are what one collects, and moving bodies what one meets.
static func _choose_groups(player: Node) -> PackedStringArray:
	var is_other := func(group: String) -> bool: return not player.is_in_group(group)
	var groups := TickChoices.list_collider_groups().filter(is_other).slice(0, _MOST_GROUPS)
	if groups.is_empty():
		for kind: String in ["Area", "CharacterBody", "RigidBody"]:
			var type := kind + ("2D" if player is Node2D else "3D")
			if TickChoices.count_nodes(type) > int(player.is_class(type)):
				groups.append("class:" + type)
	return PackedStringArray(groups)


# It carries the camera, or its script moves it along its own axes, as with a ship or a car.
static func _steers_by_turning(player: Node) -> bool:
	var script: Script = player.get_script()
	var own_axes := RegEx.create_from_string(_OWN_AXES)
	if script and own_axes.search(script.source_code):
		return true
	return player.is_class("VehicleBody3D") or not player.find_children("*", "Camera3D").is_empty()


static func _can_stand(player: Node) -> bool:
	return player.get(&"motion_mode") == 0 and player.has_method(&"is_on_floor")


static func _get_tick_rate() -> float:
	return ProjectSettings.get_setting("physics/common/physics_ticks_per_second")


static func _get_screen(side: String) -> float:
	return ProjectSettings.get_setting("display/window/size/viewport_" + side)


# As Create New Node does, so that Attach Script extends the addon's script and does not replace it.
static func _make(node: Node, script_file: String, title: String) -> Node:
	var script: Script = load(_ADDON + script_file)
	node.set_script(script)
	var id := ResourceLoader.get_resource_uid(script.resource_path)
	if id != ResourceUID.INVALID_ID:
		node.set_meta(&"_custom_type_script", ResourceUID.id_to_text(id))
	node.name = title
	return node
