extends TickAgent
## Stands for one AIController, as its hidden child. The driver says when it decides.

enum ControlMode { INHERIT, HUMAN, TRAINING, ONNX, RECORD }

const GodotRlActions := preload("action_space.gd")
const GodotRlModels := preload("models.gd")
const GodotRlSensor := preload("key_sensor.gd")
const TickAgentSettings := preload("../agent_settings.gd")
const _DEFAULT_BEHAVIOR := "shared_policy"
const _CONTRACT: Array[StringName] = [
	&"get_obs",
	&"get_obs_space",
	&"get_action_space",
	&"set_action",
	&"get_reward",
	&"zero_reward",
	&"get_done",
	&"set_done_false",
	&"set_heuristic",
]

var has_camera := false
## The copies of the addon that have `get_info` read observations before rewards; older ones after.
var observes_first := false

## The Sync node's, which stands in for a period.
var action_repeat := 0

var _controller: Node
var _actions := GodotRlActions.new()
var _observation: Dictionary
var _observed_tick := -1
var _is_driven := true
var _skips_action := false


static func is_for_a_person(controller: Node) -> bool:
	return controller.get(&"control_mode") in [ControlMode.HUMAN, ControlMode.RECORD]


static func find_policy_name(controller: Node) -> String:
	var policy_name := str(controller.get(&"policy_name") if &"policy_name" in controller else "")
	return policy_name if policy_name else _DEFAULT_BEHAVIOR


## Returns false if the controller cannot be driven.
func adopt(controller: Node, behavior_name: String) -> bool:
	_controller = controller
	var problem := _read_contract()
	if problem:
		_report(problem)
		return false
	name = "TickAgent"
	behavior = behavior_name
	decision_period = 0
	continuous_actions = _actions.continuous_count
	discrete_branches = _actions.branches
	observes_first = controller.has_method(&"get_info")
	process_mode = Node.PROCESS_MODE_ALWAYS
	if controller.get(&"control_mode") == ControlMode.INHERIT:
		controller.set(&"control_mode", ControlMode.TRAINING)
	controller.call(&"set_heuristic", "model")
	controller.add_child(self, false, Node.INTERNAL_MODE_BACK)
	return true


## Lets the model at [param path] decide when no hub does. It must be a .tbpolicy for that.
func play_model(path: String, is_deterministic: bool) -> void:
	if not GodotRlModels.is_policy(path):
		return
	if not ResourceLoader.exists(path):
		_report("its model %s does not exist. Fix `onnx_model_path`." % path)
		return
	deterministic = is_deterministic
	policy = load(path)


## `get_obs` can have side effects, so it is called once a tick at most. An ended row and the
## first row after it therefore show the same.
func observation() -> Dictionary:
	var tick := Engine.get_physics_frames()
	if tick != _observed_tick:
		_observed_tick = tick
		var values: Variant = _controller.call(&"get_obs")
		_observation = values if values is Dictionary else {}
	return _observation


## The controller's metadata stands in for this node's [member skill], which a game cannot reach.
func collect_skill() -> void:
	skill = _controller.get_meta(&"tickbridge_skill", 1.0)


func collect_reward() -> void:
	var reward: Variant = _controller.call(&"get_reward")
	_controller.call(&"zero_reward")
	if reward is float or reward is int:
		var value: float = reward
		add_reward(value)
	else:
		_report("get_reward() returned %s. Make it return a number." % [reward])


func collect_done() -> void:
	if _controller.call(&"get_done"):
		_controller.call(&"set_done_false")
		end_episode()


func forget_outcome() -> void:
	_controller.call(&"get_reward")
	_controller.call(&"zero_reward")
	if _controller.call(&"get_done"):
		_controller.call(&"set_done_false")


## Games hold an action until the next one.
func release_actions() -> void:
	_controller.call(&"set_action", _actions.zeros())


## Many games ignore `needs_reset` but restart when their time is up, so this signals both.
func begin_restart() -> void:
	_controller.set(&"needs_reset", true)
	if &"reset_after" in _controller:
		_controller.set(&"n_steps", _controller.get(&"reset_after") + 1)


func finish_restart() -> void:
	if _controller.get(&"needs_reset") and _is_out_of_time() and _controller.has_method(&"reset"):
		_controller.call(&"reset")
	forget_outcome()


func _is_out_of_time() -> bool:
	if not (&"n_steps" in _controller and &"reset_after" in _controller):
		return false
	return _controller.get(&"n_steps") > _controller.get(&"reset_after")


# The last reward of a controller that is removed. Its methods may need nodes that are gone.
func _exit_tree() -> void:
	var reward: Variant = _controller.get(&"reward")
	if reward is float:
		var value: float = reward
		add_reward(value)
		_controller.set(&"reward", 0.0)
	if _controller.get(&"done"):
		end_episode()


func _act(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	if _skips_action:
		_skips_action = false
		return
	if not _is_driven:
		_is_driven = true
		_controller.call(&"set_heuristic", "model")
	_controller.call(&"set_action", _actions.decode(continuous, discrete))


# Such a game's heuristic is its keyboard control, which needs no `set_action`.
func _heuristic(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	_skips_action = true
	if _is_driven:
		_is_driven = false
		release_actions()
		_controller.call(&"set_heuristic", "human")


func _tickbridge_join() -> void:
	var model := GodotRlModels.find_own(_controller)
	_tickbridge_link.set_model(ProjectSettings.globalize_path(model) if model else "")
	super()
	for sensor: Node in _find_own_sensors():
		_tickbridge_link.add_settings(TickAgentSettings.of_sensor(sensor, sensor.name, {}))


func _policy_settings() -> Dictionary:
	return {"action_repeat": action_repeat}


# That addon's sensors lie below the controller, or beside it in a body that has no other.
func _find_own_sensors() -> Array[Node]:
	var is_sensor := func(node: Node) -> bool: return node.has_method(&"get_observation")
	var sensors := _controller.find_children("*", "", true, false).filter(is_sensor)
	var body := _controller.get_parent()
	if sensors.is_empty() and (body is CollisionObject2D or body is CollisionObject3D):
		sensors = body.find_children("*", "", true, false).filter(is_sensor)
	return sensors


func _tickbridge_name_actions() -> void:
	for key: GodotRlActions.GodotRlAction in _actions.keys:
		_tickbridge_link.add_action_name(str(key.name), key.is_discrete, key.size)


# Returns what is wrong, or "".
func _read_contract() -> String:
	for method: StringName in _CONTRACT:
		if not _controller.has_method(method):
			return "it is in the group AGENT but has no %s(). Extend an AIController." % method
	var space: Variant = _controller.call(&"get_obs_space")
	if space is not Dictionary or not space:
		return "get_obs_space() describes no observation. Fix it, or get_obs()."
	var entries: Dictionary = space
	var keys := entries.keys()
	keys.sort_custom(func(a: Variant, b: Variant) -> bool: return str(a) < str(b))
	for key: Variant in keys:
		var sensor := GodotRlSensor.new()
		add_child(sensor)
		var problem := sensor.describe(key, entries[key], observation, _report)
		if problem:
			return problem
		has_camera = has_camera or sensor.is_camera
	return _actions.describe(_controller.call(&"get_action_space"))


func _report(problem: String) -> void:
	_tickbridge_link.report_error("%s: %s" % [_controller.get_path(), problem])
