extends Node
## Does the work of the Sync node above it: every `action_repeat` ticks, all agents decide.
##
## Such a game counts on when within a tick its agents are read, so the driver also takes over the
## bridge's tick: it closes one and opens the next at Sync's place in the tree.

const GodotRlAgent := preload("agent.gd")
const GodotRlModels := preload("models.gd")
const GodotRlRoster := preload("roster.gd")
const TickCapture := preload("../sensors/capture.gd")
const _TICK_RATE := 60
const _REPEAT_FLAG := "--action_repeat="
const _SYNC_TRAINING := 1

var _bridge: Node
var _runtime: TickRuntime
var _roster := GodotRlRoster.new()
var _agents := _roster.agents
var _ticks_to_decision := 0
# The game is restarting at the driver's request. What it earns meanwhile is no episode's.
var _restarting := false
var _starting := false
var _draws := false
var _shared_model := ""

@onready var _sync := get_parent()


func _init(bridge: Node, runtime: TickRuntime) -> void:
	_bridge = bridge
	_runtime = runtime
	process_mode = Node.PROCESS_MODE_ALWAYS


func _ready() -> void:
	process_physics_priority = _sync.process_physics_priority


func _enter_tree() -> void:
	get_tree().physics_frame.disconnect(_runtime.open_tick)
	get_tree().physics_frame.connect(_on_physics_frame)
	_bridge.set_physics_process(false)
	_bridge.connect(&"reset_requested", _on_reset_requested)


func _exit_tree() -> void:
	get_tree().physics_frame.disconnect(_on_physics_frame)
	if is_instance_valid(_bridge):
		get_tree().physics_frame.connect(_runtime.open_tick)
		_bridge.set_physics_process(true)
		_bridge.disconnect(&"reset_requested", _on_reset_requested)


func _physics_process(_delta: float) -> void:
	if not _draws:
		_tick()
	# Sync's first reset comes here, and so undoes what the first physics step's overlaps set off.
	if _starting:
		_starting = false
		_restart()
		_ticks_to_decision += int(_draws)  # Such a game is read before its scripts have run.


## Starts a game whose Sync node has been silenced. With [param initializes], that node's own
## `_initialize` runs: games read what it fills in, and some have put their set-up there.
func start(initializes: bool) -> void:
	Engine.physics_ticks_per_second = _TICK_RATE
	Engine.time_scale = 1.0
	var has_hub: bool = _bridge.call(&"is_hub_connected")
	_shared_model = GodotRlModels.find_shared(_sync)
	if has_hub or _shared_model:
		_sync.set(&"control_mode", _SYNC_TRAINING)
	_sync.set(&"onnx_model_path", "")
	if initializes:
		_sync.call(&"_tickbridge_initialize")
		_find_persons()
	_take_over()
	if not has_hub:  # The game plays for a person, at the speed that its scene gives.
		var speed_up: float = _sync.get(&"speed_up") if _sync.get(&"speed_up") else 1.0
		Engine.physics_ticks_per_second = roundi(Engine.physics_ticks_per_second * speed_up)
		Engine.time_scale = speed_up
		return
	# Again, as Sync does, because such games call `randomize()` while they load.
	var hub_seed: int = _bridge.call(&"get_seed", randi())
	seed(hub_seed)
	_starting = true


## Takes over from a Sync node that has been running, and lets the episodes go on.
func join_running_game() -> void:
	Engine.physics_ticks_per_second = roundi(Engine.physics_ticks_per_second / Engine.time_scale)
	Engine.time_scale = 1.0
	_take_over()


# A game's own kind of Sync may keep some controllers for the keyboard.
func _find_persons() -> void:
	var controllers := get_tree().get_nodes_in_group(GodotRlRoster.GROUP)
	if not controllers.any(func(each: Node) -> bool: return each.get(&"heuristic") == "model"):
		return
	for controller: Node in controllers:
		var has_model: bool = controller.get(&"control_mode") == GodotRlAgent.ControlMode.ONNX
		if controller.get(&"heuristic") == "human" and not has_model:
			_roster.leave_to_a_person(controller)


func _take_over() -> void:
	for argument: String in OS.get_cmdline_args() + OS.get_cmdline_user_args():
		if argument.begins_with(_REPEAT_FLAG):
			_sync.set(&"action_repeat", argument.trim_prefix(_REPEAT_FLAG).to_int())
	_adopt_agents()
	if _agents.is_empty() and _roster.get_persons():
		var text := "%s found only controllers that a person plays." % _sync.get_path()
		_runtime.report_warning(text + " Change their `control_mode` to let the hub play.")


func _adopt_agents() -> void:
	for agent: GodotRlAgent in _roster.adopt_newcomers(get_tree()):
		agent.forget_outcome()
		agent.action_repeat = _get_action_repeat()
		var model := GodotRlModels.find_played(agent.get_parent(), _shared_model)
		agent.play_model(model, _sync.get(&"deterministic_inference") != false)
		if model and agent.policy == null and not _bridge.call(&"is_hub_connected"):
			var text := "%s is not played. In a game with a .tbpolicy, every model must be one."
			_runtime.report_warning(text % model)
	if _roster.has_camera and not _draws:
		_draws = true
		_prepare_drawing()


func _get_action_repeat() -> int:
	var repeat: int = _sync.get(&"action_repeat")
	if repeat < 1:
		_runtime.report_error("action_repeat is %d. Make it 1 or more." % repeat)
	return maxi(repeat, 1)


func _prepare_drawing() -> void:
	TickCapture.claim_display()
	if _runtime.is_launched() and OS.get_environment("TICKBRIDGE_SHOW").is_empty():
		# Only decisions are drawn, and interpolated meshes would lag.
		get_tree().physics_interpolation = false


# Only here, before the tick's scripts, has the renderer been told of everything that moved.
func _on_physics_frame() -> void:
	if _draws:
		_tick()


func _tick() -> void:
	if _sync.can_process():
		_ticks_to_decision -= 1
	if _ticks_to_decision <= 0 and not _starting:
		_ticks_to_decision = _get_action_repeat()
		_adopt_agents()
		_read_agents()
		for controller: Node in _roster.get_persons():
			if controller.call(&"get_done"):
				controller.call(&"set_done_false")
	_runtime.close_tick()
	_runtime.open_tick()


# Each pass covers all agents, as Sync's do, since reading one can change another.
func _read_agents() -> void:
	for agent: GodotRlAgent in _agents:
		if agent.policy != null:
			agent.collect_skill()
	if _restarting:
		for agent: GodotRlAgent in _agents:
			agent.finish_restart()
		_restarting = false
		_draw_cameras()
		for agent: GodotRlAgent in _agents:
			agent.request_decision()
		return
	_draw_cameras()
	for agent: GodotRlAgent in _agents:
		if agent.observes_first:
			agent.observation()
	for agent: GodotRlAgent in _agents:
		agent.collect_reward()
	for agent: GodotRlAgent in _agents:
		agent.collect_done()
		agent.request_decision()


func _draw_cameras() -> void:
	if _draws and _bridge.call(&"is_hub_connected"):
		RenderingServer.force_draw(false)


func _on_reset_requested() -> void:
	# Letting go of the old actions may use up random numbers, a different count each time.
	var next_seed := randi()
	for agent: GodotRlAgent in _agents:
		agent.release_actions()
	seed(next_seed)
	_restart()


# The game restarts itself, and gets as long for it as Sync would give it.
func _restart() -> void:
	_restarting = true
	_ticks_to_decision = _get_action_repeat()
	for agent: GodotRlAgent in _agents:
		agent.begin_restart()
	for controller: Node in _roster.get_persons():
		controller.set(&"needs_reset", true)
