extends RefCounted
## The commands with which a client operates the game. docs/protocol.md specifies them.

const TickConditions := preload("conditions.gd")
const TickFinder := preload("finder.gd")
const TickMembers := preload("members.gd")
const TickRouteRunner := preload("route_runner.gd")
const TickPointer := preload("pointer.gd")
const TickProblem := preload("problem.gd")
const VERSION := 1
const _PREFIX := "tickbridge.driver."
const _COMMANDS: Array[String] = [
	"hello", "find", "list", "name_nodes", "find_player", "read", "perform", "finish", "screenshot"
]
# What most runs do not need is loaded late, since compiling it would lengthen every launch.
const _FOLDER := "res://addons/tickbridge/"
# Parameters. The input is a person's; and it comes from a recording, and not from the devices.
const _PERSON := "tickbridge.person"
const _RECORDED_INPUT := "tickbridge.recorded_input"
const _NEVER := 1 << 62

var _tree := Engine.get_main_loop() as SceneTree
var _bridge: Node
var _finder := TickFinder.new()
var _conditions := TickConditions.new(_finder)
var _pointer := TickPointer.new()
var _runner: TickRouteRunner
var _cursor: RefCounted  # in a game that is shown
var _listener: RefCounted  # while a person plays
var _first_frame := 0
var _due := _NEVER  # the physics frame in which the steps go on


func _init(bridge: Node) -> void:
	_bridge = bridge
	for command: String in _COMMANDS:
		bridge.call(&"add_command", _PREFIX + command, Callable(self, command))
	# Steps go on just before the bridge opens a tick, so that one which ends stops the game there.
	var open_tick := Callable(bridge.get(&"_runtime"), &"open_tick")
	_tree.physics_frame.disconnect(open_tick)
	if DisplayServer.get_name() != "headless":
		_prepare_window()
	if bridge.call(&"get_parameter", _PERSON):
		_tree.physics_frame.connect(_await_person)
	_tree.physics_frame.connect(_on_tick)
	_tree.physics_frame.connect(open_tick)
	_tree.node_added.connect(_on_node_added)


## The first command. The tick in which it comes is tick 0.
func hello() -> Dictionary:
	_first_frame = Engine.get_physics_frames()
	return {
		"version": VERSION,
		"tick_rate": Engine.physics_ticks_per_second,
		"draws": DisplayServer.get_name() != "headless",
	}


func find(target: Array) -> Dictionary:
	return _reply(load(_FOLDER + "driver/listing.gd").describe_all(_finder.find(target)))


func list() -> Dictionary:
	var screen: Dictionary = load(_FOLDER + "driver/listing.gd").list_screen(_tree)
	screen["scene"] = _tree.current_scene.get_scene_file_path() if _tree.current_scene else ""
	screen["size"] = _tree.root.get_visible_rect().size
	screen["pointer"] = _pointer.get_position()
	screen["captured"] = TickPointer.is_captured()
	screen["actions"] = InputMap.get_actions().filter(
		func(action: StringName) -> bool: return not action.begins_with("ui_")
	)
	return _reply(screen)


func name_nodes(paths: Array) -> Dictionary:
	var naming: GDScript = load(_FOLDER + "driver/naming.gd")
	var targets := []
	for path: String in paths:
		var node := _tree.root.get_node_or_null(path)
		if node == null:
			return _reply(TickProblem.new("there is no node %s" % path))
		targets.append(naming.call(&"target_of", node, _finder))
	return _reply(targets)


func find_player() -> Dictionary:
	var player: Node = load(_FOLDER + "input/player_finder.gd").new().find(_tree)
	return _reply(str(player.get_path()) if player else "")


func read(target: Array, property: String) -> Dictionary:
	var node := _finder.find_one(target)
	if node is TickProblem:
		return _reply(node)
	return _reply(TickMembers.read_plain(node, property))


## Returns what [method finish] does if the steps took no time, and otherwise null.
func perform(steps: Array) -> Variant:
	finish()
	_runner = TickRouteRunner.new(_finder, _conditions, _pointer)
	_runner.run(steps, _first_frame)
	if _runner.is_finished:
		return finish()
	_due = _runner.clock.due
	return null


## Ends the steps, and tells how they went. If that cuts them short, all that is held is released.
func finish() -> Dictionary:
	var reply := _reply(_runner.result if _runner else null)
	reply["starts"] = []
	if _runner:
		reply["starts"] = _runner.starts.map(func(frame: int) -> int: return frame - _first_frame)
		if not _runner.is_finished:
			_pointer.release_all()
	_runner = null
	_due = _NEVER
	return reply


func screenshot() -> Dictionary:
	if DisplayServer.get_name() == "headless":
		return _reply(TickProblem.new("a headless game draws nothing").final())
	if _cursor:
		_cursor.call(&"clear")
	return _reply(load(_FOLDER + "maps/surveyor.gd").new().take_screenshot([]))


func _prepare_window() -> void:
	_tree.root.gui_embed_subwindows = true  # as they are headless
	var shield: Node = load(_FOLDER + "driver/shield.gd").new()
	_bridge.add_child(shield)
	_tree.physics_frame.connect(Callable(shield, &"lower"))
	var is_recorded: float = _bridge.call(&"get_parameter", _RECORDED_INPUT)
	if _bridge.call(&"get_parameter", _PERSON) and not is_recorded:
		_listener = load(_FOLDER + "driver/listener.gd").new(_bridge, shield, _finder, _pointer)
	elif _bridge.get(&"_launched").is_shown:
		_cursor = load(_FOLDER + "driver/cursor.gd").new()
	else:  # Only screenshots are drawn.
		var capture: GDScript = load(_FOLDER + "sensors/capture.gd")
		_bridge.tree_entered.connect(func() -> void: capture.call(&"claim_display"))


# A person's input may come in any tick. A replay must have the same exchanges, to find those ticks.
func _await_person() -> void:
	if _listener:
		_listener.call(&"tell", Engine.get_physics_frames() - _first_frame)
	_bridge.call(&"request_exchange")


# A colour picker's eyedropper reads the real screen, and crashes a Godot that has none.
static func _on_node_added(node: Node) -> void:
	if node.is_class("ColorPicker"):
		node.set(&"sampler_visible", false)


func _on_tick() -> void:
	if Engine.get_physics_frames() < _due:
		return
	_runner.clock.elapsed.emit()
	_due = _NEVER if _runner.is_finished else _runner.clock.due
	if _runner.is_finished:
		_bridge.call(&"report_event", _PREFIX + "finished", "")
		_bridge.call(&"request_exchange")


func _reply(result: Variant) -> Dictionary:
	var tick := Engine.get_physics_frames() - _first_frame
	if result is TickProblem:
		return {"tick": tick, "problem": result.to_message()}
	return {"tick": tick, "value": result}
