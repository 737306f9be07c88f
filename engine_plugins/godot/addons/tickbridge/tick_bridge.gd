extends Node
## The TickBridge autoload: finds a hub, and opens and closes every tick.

## A hub has begun to drive the agents.
signal hub_connected
## The hub is gone, and the agents use their heuristic.
signal hub_disconnected
## The hub asks for a fresh start. The global generator is already seeded, if it gave a seed, and
## every agent begins an episode next.
signal reset_requested

enum Mode { OFFLINE, LOCKSTEP, REALTIME }

const Commands := preload("commands.gd")
const GodotRl := preload("godot_rl/detection.gd")
const InputLaunch := preload("input/launch.gd")
const Monitors := preload("monitors.gd")
const OwnCommands := preload("own_commands.gd")
const Settings := preload("settings.gd")
# Unless this script holds it, Godot fails to free some others at exit, and logs errors for them.
const _AGENT_SCRIPT := preload("tick_agent.gd")
const _ERROR_REPORTER_PATH := "res://addons/tickbridge/error_reporter.gd"
# Loaded only when needed: it names classes, such as RegEx, that a trimmed template may lack.
const _LAUNCHED_GAME_PATH := "res://addons/tickbridge/launched/launched_game.gd"
const _LAST_PRIORITY := 0x7FFFFFFF

var _runtime := TickRuntime.new()
var _commands := Commands.new()
var _close_tick: Callable = _runtime.close_tick
# Null in a game that started by itself.
var _launched: RefCounted
var _error_reporter: RefCounted


# Connecting here, not in _ready, puts the seed and the parameters in place before the main scene
# is instantiated.
func _init() -> void:
	process_mode = Node.PROCESS_MODE_ALWAYS
	process_physics_priority = _LAST_PRIORITY
	var version := Engine.get_version_info()
	var engine := "Godot %d.%d" % [version["major"], version["minor"]]
	var channel: String = Settings.read(Settings.CHANNEL)
	var connects: bool = OS.is_debug_build() or Settings.read(Settings.CONNECT_IN_RELEASE)
	var budget_ms: float = Settings.read(Settings.BUDGET_MS)
	var fallback_ms: int = Settings.read(Settings.FALLBACK_MS)
	var budget_us := maxi(roundi(budget_ms * 1000.0), 0)
	_runtime.start(self, engine, channel, connects, budget_us, maxi(fallback_ms, 0))
	_report_script_errors(is_hub_connected())
	var tree := Engine.get_main_loop() as SceneTree
	if _runtime.is_launched():
		var launched_game: GDScript = load(_LAUNCHED_GAME_PATH)
		_launched = launched_game.new(self, get_mode() == Mode.LOCKSTEP)
	_apply_seed(_runtime.get_seed())
	# This signal comes before every node's _physics_process, in a paused tree too.
	tree.physics_frame.connect(_runtime.open_tick)
	Monitors.add(_runtime)
	GodotRl.watch(self, _runtime)
	InputLaunch.watch(self)
	OwnCommands.add_if_asked(self)


# Deferring from the last node puts the close behind the tick's other deferred calls as well.
func _physics_process(_delta: float) -> void:
	_close_tick.call_deferred()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_report_script_errors(false)
		Monitors.remove()
		_runtime.stop()
	elif what == NOTIFICATION_PARENTED and _launched:
		_launched.call(&"choose_scene")
	elif what == NOTIFICATION_ENTER_TREE and _launched:
		_launched.call(&"enter_tree")


## One of [enum Mode].
func get_mode() -> int:
	return _runtime.get_mode()


func is_hub_connected() -> bool:
	return _runtime.get_mode() != Mode.OFFLINE


## The hub's latest seed, for generators of the game's own; [param default] if it gave none.
func get_seed(default: int = 0) -> int:
	var hub_seed: Variant = _runtime.get_seed()
	return default if hub_seed == null else hub_seed


## The value that the hub has set under this name, or [param default].
func get_parameter(parameter: String, default: float = 0.0) -> float:
	return _runtime.get_parameter(parameter, default)


## Adds a sample to a stat. The hub gets its count, sum, minimum, maximum and last sample. Use
## [method TickAgent.report_stat] for a sample that belongs to one agent's episode.
func report_stat(stat: String, value: float) -> void:
	_runtime.report_stat(stat, value)


## Names a number that `tickbridge explore` is to push both ways, such as the distance to a goal.
## Call it whenever the number changes. It does nothing in any other run.
func push_value(value_name: String, value: float) -> void:
	if has_meta(&"pushed_values") and is_finite(value):
		get_meta(&"pushed_values")[value_name] = value


## Lets the hub call [param function] between ticks, as a command of the game or of the object
## [param on]. An object in its result reaches the hub as a handle. The [param help] line is the
## parameters' names unless it is given.
func add_command(command: String, function: Callable, on: Object = null, help: String = "") -> void:
	_commands.add(command, function, on, help)


func remove_command(command: String, on: Object = null) -> void:
	_commands.remove(command, on)


## Makes the object's handle stale and removes its commands. Until then, the bridge keeps a
## [RefCounted] object alive.
func remove_object(object: Object) -> void:
	_commands.remove_object(object)


## Makes the running command fail, whatever it goes on to return.
func fail_command(text: String) -> void:
	_commands.fail(Commands.TickCall.TickFailure.FAILED, text)


## Makes the running command fail as one that was given wrong arguments.
func refuse_arguments(text: String) -> void:
	_commands.fail(Commands.TickCall.TickFailure.WRONG_ARGUMENTS, text)


## Makes the next tick begin with an exchange even if no agent decides, so that a hub's commands can
## reach the game at exactly that tick.
func request_exchange() -> void:
	_runtime.request_exchange()


## For a sensor that must draw, in a headless game. If a hub launched the game and its first
## exchange is still to come, the hub starts it again with a display. Otherwise it is an error.
func need_display() -> void:
	if DisplayServer.get_name() == "headless":
		_runtime.need_display()
	elif _launched:
		_launched.call(&"check_renderer")


## Warns in Godot's log and the hub's.
func report_warning(text: String) -> void:
	_runtime.report_warning(text)


## Reports an error in Godot's log and to the hub. It ends a lockstep run.
func report_error(text: String) -> void:
	_runtime.report_error(text)


## Reports that one of the game's own checks has failed, at the place of [param node]. The game
## goes on. With no hub it is an error in Godot's log.
func fail(text: String, node: Node = null) -> void:
	if is_hub_connected():
		report_event("failed", text, node)
	else:
		push_error(text)


## Tells the hub that something of this kind has happened. Its place is that of [param node], or of
## the nearest [Node2D] or [Node3D] above it.
func report_event(kind: String, text: String, node: Node = null) -> void:
	var is_placed := node != null and node.is_inside_tree()
	var source := str(node.get_path()) if is_placed else ""
	_runtime.report_event(kind, text, source, _find_place(node if is_placed else null))


static func _find_place(node: Node) -> PackedFloat32Array:
	if node is Node2D:
		var flat := (node as Node2D).global_position
		return [flat.x, flat.y]
	if node is Node3D:
		var point := (node as Node3D).global_position
		return [point.x, point.y, point.z]
	return _find_place(node.get_parent()) if node else PackedFloat32Array()


func _report_script_errors(is_on: bool) -> void:
	if is_on:
		Engine.print_error_messages = true
	if is_on and _error_reporter == null and Commands.can_extend_logger():
		var reporter: GDScript = load(_ERROR_REPORTER_PATH)
		_error_reporter = reporter.new(_runtime)
		OS.call(&"add_logger", _error_reporter)
	elif _error_reporter and not is_on:
		OS.call(&"remove_logger", _error_reporter)
		_error_reporter = null


func _apply_seed(hub_seed: Variant) -> void:
	if hub_seed != null:
		var value: int = hub_seed
		seed(value)
		if _launched:
			_launched.call(&"follow_seed", value)


# The runtime calls the four methods below.
func _on_mode_changed(mode: int) -> void:
	_report_script_errors(mode != Mode.OFFLINE)
	if mode == Mode.OFFLINE:
		hub_disconnected.emit()
	else:
		hub_connected.emit()


func _on_reset(hub_seed: Variant) -> void:
	_apply_seed(hub_seed)
	reset_requested.emit()


func _on_command(tag: int) -> void:
	_commands.run(tag)


func _on_quit(exit_code: int) -> void:
	get_tree().quit(exit_code)
