extends Node
## Does the work of the Sync node above it: every `action_repeat` ticks, all agents decide.
##
## Such a game counts on when within a tick its agents are read, so the driver also takes over the
## bridge's tick: it closes one and opens the next at Sync's place in the tree.

const GodotRlAgent := preload("agent.gd")
const _AGENT_GROUP := &"AGENT"
const _TICK_RATE := 60
const _REPEAT_FLAG := "--action_repeat="
const _SYNC_TRAINING := 1

var _bridge: Node
var _runtime: TickRuntime
var _agents: Array[GodotRlAgent] = []
var _action_repeat := 1
var _ticks_to_decision := 0
# The game is restarting at the driver's request. What it earns meanwhile is no episode's.
var _restarting := false
var _starting := false
var _draws := false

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


## Starts a game whose Sync node has done nothing. With [param initializes], the game has extended
## Sync, and may have put set-up of its own into `_initialize`.
func start(initializes: bool) -> void:
	Engine.physics_ticks_per_second = _TICK_RATE
	Engine.time_scale = 1.0
	_sync.set(&"control_mode", _SYNC_TRAINING)
	_sync.set(&"onnx_model_path", "")
	_adopt_agents()
	if initializes:
		_sync.call(&"_initialize")
	# Again, as Sync does, because such games call `randomize()` while they load.
	var hub_seed: int = _bridge.call(&"get_seed", randi())
	seed(hub_seed)
	_starting = true


## Takes over from a Sync node that has been running, and lets the episodes go on.
func join_running_game() -> void:
	Engine.physics_ticks_per_second = roundi(Engine.physics_ticks_per_second / Engine.time_scale)
	Engine.time_scale = 1.0
	_adopt_agents()
	for agent: GodotRlAgent in _agents:
		agent.forget_outcome()


func _adopt_agents() -> void:
	_action_repeat = _read_action_repeat()
	for controller: Node in get_tree().get_nodes_in_group(_AGENT_GROUP):
		var agent := GodotRlAgent.new()
		if not agent.adopt(controller):
			agent.free()
			continue
		_agents.append(agent)
		agent.tree_exiting.connect(func() -> void: _agents.erase(agent))
		agent.tree_entered.connect(func() -> void: _agents.append(agent))
		_draws = _draws or agent.has_camera
	if _agents.is_empty():
		var text := "%s found no agent to drive." % _sync.get_path()
		_runtime.report_warning(text + " Put an AIController that is not human in the group AGENT.")
	if _draws:
		_prepare_drawing()


func _read_action_repeat() -> int:
	for argument: String in OS.get_cmdline_args() + OS.get_cmdline_user_args():
		if argument.begins_with(_REPEAT_FLAG):
			_sync.set(&"action_repeat", argument.trim_prefix(_REPEAT_FLAG).to_int())
	var repeat: int = _sync.get(&"action_repeat")
	if repeat < 1:
		_runtime.report_error("action_repeat is %d. Make it 1 or more." % repeat)
	return maxi(repeat, 1)


func _prepare_drawing() -> void:
	_bridge.call(&"need_display")
	if _runtime.is_launched() and OS.get_environment("TICKBRIDGE_SHOW").is_empty():
		# Nobody watches, so only decisions are drawn; and interpolated meshes would lag.
		RenderingServer.render_loop_enabled = false
		get_tree().physics_interpolation = false


# Only here, before the tick's scripts, has the renderer been told of everything that moved.
func _on_physics_frame() -> void:
	if _draws:
		_tick()


func _tick() -> void:
	if _sync.can_process():
		_ticks_to_decision -= 1
	if _ticks_to_decision <= 0 and not _starting:
		_ticks_to_decision = _action_repeat
		_read_agents()
	_runtime.close_tick()
	_runtime.open_tick()


# Each pass covers all agents, as Sync's do, since reading one can change another.
func _read_agents() -> void:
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
	_ticks_to_decision = _action_repeat
	for agent: GodotRlAgent in _agents:
		agent.begin_restart()
