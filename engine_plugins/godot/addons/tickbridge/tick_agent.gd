@icon("res://addons/tickbridge/editor/icons/agent.svg")
class_name TickAgent
extends Node
## One thing in the game that observes and acts.
##
## Set the exports and override [method _begin_episode], [method _observe] and [method _act].
## Further sensors are the [TickSensor] nodes below it. The behavior, the sensors and the actions
## are read once, in the first tick after the node has entered the tree.

# Private names here are prefixed, because a script cannot declare a member that its base has.
const _TICKBRIDGE_CHECKS := preload("agent_checks.gd")
const _TICKBRIDGE_SPEC := preload("agent_spec.gd")
const _TICKBRIDGE_SPELLING := preload("input/misspellings.gd")

# Scenes that were saved with an earlier addon may hold six of the exports under these names. They
# are properties, and not cases of `_set`, because the editor runs none of this script and would
# drop them. plugin.gd moves each to its export when the scene is opened.
@export_storage var tickbridge_policy: Variant:
	set(value):
		if value != null:
			policy = value
@export_storage var tickbridge_deterministic: Variant:
	set(value):
		if value != null:
			deterministic = value
@export_storage var tickbridge_team: Variant:
	set(value):
		if value != null:
			team = value
@export_storage var tickbridge_group: Variant:
	set(value):
		if value != null:
			group = value
@export_storage var tickbridge_needs_hub: Variant:
	set(value):
		if value != null:
			needs_hub = value
@export_custom(PROPERTY_HINT_NODE_TYPE, "Node", PROPERTY_USAGE_STORAGE)
var tickbridge_place_node: Node:
	set(value):
		if value != null:
			place_node = value

## The name of this kind of agent. All agents of a behavior have the same sensors and actions.
@export var behavior: String = "agent"

@export_group("Observations")
## How many values [method _observe] writes. With 0 there is no sensor named "vector".
@export_range(0, 256, 1, "or_greater") var vector_size: int = 0
## How many of its latest frames the vector holds, oldest first.
@export_range(1, 16, 1, "or_greater") var vector_stack: int = 1

@export_group("Actions")
## How many continuous actions [method _act] gets.
@export_range(0, 32, 1, "or_greater") var continuous_actions: int = 0
# No initializer: an export empties `[]`, and `PackedInt32Array()` is null in the editor.
## The number of choices of each discrete action.
@export var discrete_branches: PackedInt32Array

@export_group("Timing")
## The decisions after which an episode is truncated. With 0 there is no limit.
@export_range(0, 10000, 1, "or_greater") var max_steps: int = 0:
	set(value):
		max_steps = maxi(value, 0)
		_tickbridge_schedule()
## The ticks from one decision to the next. With 0 it decides only after [method request_decision].
@export_range(0, 60, 1, "or_greater") var decision_period: int = 1:
	set(value):
		decision_period = maxi(value, 0)
		_tickbridge_schedule()
## The tick within the period on which it decides. With -1 that is tick 0, but agents that play
## their own [member policy] are spread over the period, so that every tick costs the same.
@export_range(-1, 59, 1, "or_greater") var decision_offset: int = -1:
	set(value):
		decision_offset = maxi(value, -1)
		_tickbridge_schedule()

@export_group("Policy")
## Decides when no hub does: a .tbpolicy file. It can be swapped while the game runs.
@export var policy: TickPolicy:
	set(value):
		if policy != null:
			policy.changed.disconnect(_tickbridge_apply_policy)
		policy = value
		if policy != null:
			policy.changed.connect(_tickbridge_apply_policy)
		_tickbridge_apply_policy()
## Makes the [member policy] take its most likely actions. Otherwise it samples them, which repeats
## if the game has called [method @GlobalScope.seed] or a hub has given a seed.
@export var deterministic: bool = false:
	set(value):
		deterministic = value
		_tickbridge_apply_policy()
## How well the [member policy] plays, from 0 for about as well as random actions to 1 for its best.
## A weaker bot reacts later and aims worse. It can change while the game runs.
@export_range(0, 1, 0.01) var skill: float = 1.0:
	set(value):
		skill = clampf(value, 0.0, 1.0)
		_tickbridge_link.set_skill(skill)

@export_group("Team")
## Its side, in self-play.
@export var team: int = 0:
	set(value):
		team = value
		_tickbridge_link.set_team(team, group)
## The agents of one group share rewards, whatever their behavior. With 0 it is in none.
@export var group: int = 0:
	set(value):
		group = value
		_tickbridge_link.set_team(team, group)

@export_group("Testing")
## For an agent that only tests the game. With no hub it begins no episode and does not act.
@export var needs_hub: bool = false:
	set(value):
		needs_hub = value
		_tickbridge_link.set_needs_hub(needs_hub)
## The [Node2D] or [Node3D] whose position reports show. By default it is the nearest one above.
@export var place_node: Node:
	set(value):
		place_node = value
		_tickbridge_find_place()

var _tickbridge_link := TickAgentLink.new()


# Godot calls this in every script of the chain, so no subclass can forget `super`.
func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			if not Engine.is_editor_hint():
				_tickbridge_link.enter(self)
				_tickbridge_link.set_paused(not can_process())
				_tickbridge_find_place()
		NOTIFICATION_EXIT_TREE:
			_tickbridge_link.exit()
		NOTIFICATION_PAUSED, NOTIFICATION_UNPAUSED:
			_tickbridge_link.set_paused(what == NOTIFICATION_PAUSED)


func _get_configuration_warnings() -> PackedStringArray:
	return _TICKBRIDGE_CHECKS.find_warnings(self)


## Adds to what the agent has earned since its last decision.
func add_reward(reward: float) -> void:
	_tickbridge_link.add_reward(reward)


## Marks the episode as won or lost. It ends after this tick's scripts.
func end_episode() -> void:
	_tickbridge_link.end_episode()


## Marks the episode as cut short, as by a time limit. It ends after this tick's scripts.
func truncate_episode() -> void:
	_tickbridge_link.truncate_episode()


## Adds the whole reward to every member of its [member group]. Training also pays it to those who
## have died during the group's episode.
func add_group_reward(reward: float) -> void:
	_tickbridge_link.add_group_reward(reward)


## As [method end_episode], for every member of its [member group].
func end_group_episode() -> void:
	_tickbridge_link.end_group_episode()


## As [method truncate_episode], for every member of its [member group].
func truncate_group_episode() -> void:
	_tickbridge_link.truncate_group_episode()


## Adds a sample to a stat, for this agent's episode. In [method _begin_episode], that is the one
## that has just ended.
func report_stat(stat: String, value: float) -> void:
	_tickbridge_link.report_stat(stat, value)


## Makes the agent decide in the next exchange, whatever its period.
func request_decision() -> void:
	_tickbridge_link.request_decision()


## Rules out one choice for this decision. Call it from [method _mask_actions].
func forbid_action(branch: int, choice: int) -> void:
	if not _tickbridge_link.forbid_action(branch, choice):
		var text := "%s: forbid_action(%d, %d) failed." % [get_path(), branch, choice]
		text += " Call it from _mask_actions(), within the branches %s." % str(discrete_branches)
		_tickbridge_link.report_error(text)


## Resets the agent and its part of the world. A physics step follows before it observes again.
func _begin_episode() -> void:
	pass


## Writes [member vector_size] values. The writer is valid only during this call.
func _observe(_writer: ObservationWriter) -> void:
	pass


## Applies one decision, before the tick's other scripts. The arrays may be kept.
func _act(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	pass


## Calls [method forbid_action] for each choice that is not allowed now.
func _mask_actions() -> void:
	pass


## Decides when neither a hub nor a [member policy] does, by setting elements of the arrays. They
## start as zeros, and go on to [method _act].
func _heuristic(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	pass


## Names the values that give [method _observe] and [method _act] their meaning, as in
## [code]{"sight": sight}[/code]. A policy remembers them, and warns when they have changed.
func _policy_settings() -> Dictionary:
	return {}


func _tickbridge_schedule() -> void:
	_tickbridge_link.set_schedule(decision_period, decision_offset, max_steps)


func _tickbridge_apply_policy() -> void:
	if not _tickbridge_link.has_joined():
		return
	if policy != null and not policy.get_load_error().is_empty():
		var text := "%s: its policy %s cannot run. " % [name, policy.resource_path]
		_tickbridge_link.report_error(text + policy.get_load_error())
	var native := policy.get_native() if policy != null else null
	_tickbridge_link.set_skill(skill)
	var wants_seed: bool = _tickbridge_link.set_policy(native, deterministic)
	if wants_seed:
		_tickbridge_link.seed_policy(randi())


func _tickbridge_find_place() -> void:
	var node: Node = place_node if is_instance_valid(place_node) else self
	while node != null and not (node is Node2D or node is Node3D):
		node = node.get_parent()
	_tickbridge_link.set_place_node(node)


# The link calls this between tasks, once the node is in the tree.
func _tickbridge_join() -> void:
	var path := str(get_path())
	var sensors := _TICKBRIDGE_CHECKS.find_sensors(self)
	var errors := _TICKBRIDGE_CHECKS.find_errors(self, sensors)
	if not errors.is_empty():
		_tickbridge_link.report_error("%s: %s" % [path, " ".join(errors)])
		return
	for misspelling: String in _TICKBRIDGE_SPELLING.find(self, sensors):
		_tickbridge_link.report_error("%s: %s" % [path, misspelling])
	_TICKBRIDGE_SPEC.add_sensors(_tickbridge_link, self, sensors)
	_tickbridge_name_actions()
	_tickbridge_schedule()
	for index in sensors.size():
		var labels: PackedStringArray = _TICKBRIDGE_SPEC.ask(sensors[index], &"_sensor_labels", [])
		_tickbridge_link.set_labels(index + int(vector_size > 0), labels)
	_tickbridge_link.join(behavior, path, continuous_actions, discrete_branches)
	_tickbridge_link.add_settings(_TICKBRIDGE_SPEC.write_settings(self, sensors))
	_tickbridge_apply_policy()
	var scene := get_tree().current_scene
	if scene and not scene.tree_exiting.is_connected(_tickbridge_on_scene_exiting):
		scene.tree_exiting.connect(_tickbridge_on_scene_exiting.bind(scene))


# An agent that only goes with its scene is truncated. One that was freed first has died.
func _tickbridge_on_scene_exiting(scene: Node) -> void:
	var node: Node = self
	while node and node != scene and not node.is_queued_for_deletion():
		node = node.get_parent()
	if node == scene:
		_tickbridge_link.close_scene()


# For the addon's own subclasses, whose games name their actions: call
# _tickbridge_link.add_action_name(name, discrete, size) for each, in the game's order.
func _tickbridge_name_actions() -> void:
	pass
