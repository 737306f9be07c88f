# gdlint: disable=max-public-methods
@tool
extends RefCounted
## Stands in for TickAgentLink. The agent keeps its episodes and plays its heuristic, on the ticks
## that the library would choose, so that a character whom a person or a script steers still moves.

## The links whose agents are in the tree.
static var in_tree: Array[RefCounted] = []

var _agent: Node
var _continuous_count := 0
var _branch_count := 0
var _period := 1
var _offset := 0
var _max_steps := 0
var _group := 0
var _decisions := 0
var _is_new := true
var _has_joined := false
var _needs_hub := false
var _is_paused := false
var _is_due := false
var _is_ending := false


func settle() -> void:
	if _agent == null or not _is_new:
		return
	_is_new = false
	if _needs_hub:  # None can come, so none of a test agent's code is to run.
		_agent.set_process(false)
		_agent.set_physics_process(false)
		_agent.set_process_input(false)
		_agent.set_process_unhandled_input(false)
	else:
		_agent.call(&"_tickbridge_join")
		_begin_episode()


func decide(tick: int) -> void:
	if not _has_joined or not _decides_in(tick):
		return
	_is_due = false
	_decisions += 1
	var continuous := PackedFloat32Array()
	var discrete := PackedInt32Array()
	continuous.resize(_continuous_count)
	discrete.resize(_branch_count)
	_agent.call(&"_heuristic", continuous, discrete)
	if _has_joined:
		_agent.call(&"_act", continuous, discrete)


func close_tick(next_tick: int) -> void:
	var is_cut := _max_steps > 0 and _decisions >= _max_steps and _decides_in(next_tick)
	if _is_ending or is_cut:
		_begin_episode()


func enter(node: Object) -> void:
	_agent = node
	_is_new = true
	in_tree.append(self)


func exit() -> void:
	_agent = null
	_has_joined = false
	in_tree.erase(self)


func join(_behavior: String, _path: String, continuous: int, branches: PackedInt32Array) -> void:
	_continuous_count = continuous
	_branch_count = branches.size()
	_has_joined = true


func has_joined() -> bool:
	return _has_joined


func set_schedule(period: int, offset: int, max_steps: int) -> void:
	_period = period
	_offset = maxi(offset, 0)
	_max_steps = max_steps


func set_paused(paused: bool) -> void:
	_is_paused = paused


func set_needs_hub(needs_hub: bool) -> void:
	_needs_hub = needs_hub
	_is_new = not _has_joined


func set_team(_team: int, group: int) -> void:
	_group = group


func request_decision() -> void:
	_is_due = true


func end_episode() -> void:
	_is_ending = true


func truncate_episode() -> void:
	_is_ending = true


func end_group_episode() -> void:
	for link: RefCounted in in_tree:
		if _group != 0 and link.get(&"_group") == _group:
			link.call(&"end_episode")


func truncate_group_episode() -> void:
	end_group_episode()


func report_error(text: String) -> void:
	push_error(text)


func forbid_action(_branch: int, _choice: int) -> bool:
	return true


func add_reward(_reward: float) -> void:
	pass


func add_group_reward(_reward: float) -> void:
	pass


func report_stat(_name: String, _value: float) -> void:
	pass


func set_policy(_policy: Object, _deterministic: bool) -> bool:
	return false


func set_skill(_skill: float) -> void:
	pass


func seed_policy(_seed: int) -> void:
	pass


func find_misfit(_policy: Object, _continuous: int, _branches: PackedInt32Array) -> String:
	return ""


func add_settings(_settings: String) -> void:
	pass


func close_scene() -> void:
	pass


func set_model(_model: String) -> void:
	pass


func set_labels(_sensor: int, _labels: PackedStringArray) -> void:
	pass


func set_place_node(_node: Object) -> void:
	pass


func add_sensor(
	_node: Object, _name: String, _shape: PackedInt32Array, _stack: int, _kind: int, _dtype: int
) -> void:
	pass


func add_action_name(_name: String, _discrete: bool, _size: int) -> void:
	pass


func add_sensor_time(_sensor: int, _microseconds: int) -> void:
	pass


func _decides_in(tick: int) -> bool:
	var is_its_turn := _period > 0 and tick % _period == _offset % _period
	return (_is_due or is_its_turn) and not (_is_paused or _needs_hub)


func _begin_episode() -> void:
	_is_ending = false
	_decisions = 0
	if _has_joined and not _agent.is_queued_for_deletion():
		_agent.call(&"_begin_episode")
