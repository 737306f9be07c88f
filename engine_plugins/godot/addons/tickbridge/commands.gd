extends RefCounted
## The registered commands, and the objects that the hub has handles to.
##
## Types have a prefix, here and throughout the addon, since a game's global class of the same name
## would be taken in their place.

const TickCall := preload("command_call.gd")
const TickSignature := preload("command_signature.gd")
const _CATCHER_PATH := "res://addons/tickbridge/error_catcher.gd"


class TickOwner:
	var handle: int
	var kept: RefCounted
	var tags_by_name := {}


class TickCommand:
	var name: String
	var owner_id: int
	var function: Callable
	var signature: TickSignature


var _link := TickCommandLink.new()
var _owners := {0: TickOwner.new()}  # by instance id; 0 is the game
var _commands := {}  # by tag
var _last_tag := 0
var _call: TickCall
var _catcher_script: GDScript
var _may_hold_freed := false
var _sweep_at_size := 64


## Godot has a Logger from 4.5 on, but a game's autoload of that name takes its place.
static func can_extend_logger() -> bool:
	return ClassDB.class_exists(&"Logger") and not ProjectSettings.has_setting("autoload/Logger")


func add(name: String, function: Callable, on: Object, help: String) -> void:
	if not function.is_valid():
		push_error("The command '%s' needs a function that can be called." % name)
		return
	remove(name, on)
	var command := TickCommand.new()
	command.name = name
	command.function = function
	command.signature = TickSignature.new(function)
	var handle := 0
	if on != null:
		handle = _handle_of(on)
		command.owner_id = on.get_instance_id()
	var signature := command.signature
	if help.is_empty():
		help = signature.describe()
	_last_tag += 1
	if _link.add_command(handle, name, help, _last_tag, signature.least, signature.most):
		_commands[_last_tag] = command
		_owners[command.owner_id].tags_by_name[name] = _last_tag
		_watch(function.get_object())


func remove(name: String, on: Object) -> void:
	_remove_command(name, 0 if on == null else on.get_instance_id())


func remove_object(object: Object) -> void:
	if object != null:
		_remove_owner(object.get_instance_id())


func fail(failure: TickCall.TickFailure, text: String) -> void:
	if _call == null:
		push_error("No command is running, so none can fail with: " + text)
	else:
		_call.fail(failure, text)


func run(tag: int) -> void:
	var command: TickCommand = _commands[tag]
	_call = TickCall.new(_link, _handle_of)
	if command.owner_id != 0 and not is_instance_id_valid(command.owner_id):
		_call.fail(
			TickCall.TickFailure.BAD_HANDLE, "the handle is stale: its object has been freed"
		)
		_may_hold_freed = true
	elif not command.function.is_valid():
		_call.fail(
			TickCall.TickFailure.UNKNOWN_COMMAND, "the object that registered it has been freed"
		)
		_may_hold_freed = true
	else:
		_run_live(command)
	_call = null
	_sweep()


func _run_live(command: TickCommand) -> void:
	var arguments := _call.read_arguments()
	var problem := command.signature.convert(arguments)
	if not problem.is_empty():
		_call.fail(TickCall.TickFailure.WRONG_ARGUMENTS, problem)
	if _call.has_failed():
		return
	# The driver's client hears of the game's errors as it does of those in any tick.
	var catcher := _start_catching(not command.name.begins_with("tickbridge.driver."))
	var result: Variant = _link.invoke(command.function, arguments)
	_stop_catching(catcher)
	if is_instance_valid(result) and result.get_class() == "GDScriptFunctionState":
		_call.fail(TickCall.TickFailure.FAILED, "it awaits, but must finish between two ticks")
	if not _call.has_failed():
		_call.pack(result)


# GDScript has no exceptions: a function that fails just returns, and only the log tells.
func _start_catching(hears_game: bool) -> Object:
	if not can_extend_logger():
		return null
	if _catcher_script == null:
		_catcher_script = load(_CATCHER_PATH)
	var catcher: Object = _catcher_script.new()
	catcher.set(&"hears_game", hears_game)
	OS.call(&"add_logger", catcher)
	return catcher


func _stop_catching(catcher: Object) -> void:
	if catcher == null:
		return
	OS.call(&"remove_logger", catcher)
	var error: String = catcher.get(&"first_error")
	if not error.is_empty():
		_call.fail(TickCall.TickFailure.FAILED, error)


func _handle_of(object: Object) -> int:
	var id := object.get_instance_id()
	if id not in _owners:
		var added := TickOwner.new()
		added.handle = _link.add_object(id)
		added.kept = object as RefCounted
		_owners[id] = added
		_watch(object)
	return _owners[id].handle


func _remove_command(name: String, owner_id: int) -> void:
	var holder: TickOwner = _owners.get(owner_id)
	if holder != null and name in holder.tags_by_name:
		_link.remove_command(holder.handle, name)
		_commands.erase(holder.tags_by_name[name])
		holder.tags_by_name.erase(name)


func _remove_owner(id: int) -> void:
	var holder: TickOwner = _owners.get(id)
	if holder != null:
		_link.remove_object(holder.handle)
		for tag: int in holder.tags_by_name.values():
			_commands.erase(tag)
		_owners.erase(id)


# Godot has no signal for an object's end. Leaving the tree is the usual sign of it, and growth
# catches the rest, so that the registry stays in proportion to what is alive.
func _watch(object: Object) -> void:
	var node := object as Node
	if node != null and not node.tree_exited.is_connected(_sweep_soon):
		node.tree_exited.connect(_sweep_soon)
	if _owners.size() + _commands.size() >= _sweep_at_size:
		_sweep_soon()


func _sweep_soon() -> void:
	if not _may_hold_freed:
		_may_hold_freed = true
		_sweep.call_deferred()


func _sweep() -> void:
	if not _may_hold_freed:
		return
	_may_hold_freed = false
	for id: int in _owners.keys():
		if id != 0 and not is_instance_id_valid(id):
			_remove_owner(id)
	for command: TickCommand in _commands.values():
		if not command.function.is_valid():
			_remove_command(command.name, command.owner_id)
	_sweep_at_size = 64 + 2 * (_owners.size() + _commands.size())
