extends Object
## Stands in for the methods of OS that start a program. Each fails as if there were none.

const Files := preload("files.gd")
const Isolation := preload("isolation.gd")
const _HELD: Array[StringName] = [
	&"create_instance",
	&"create_process",
	&"execute",
	&"execute_with_pipe",
	&"kill",
	&"open_with_program",
	&"set_restart_on_exit",
	&"shell_open",
	&"shell_show_in_file_manager",
]
const _NOT_GIVEN := &"tickbridge: not given"


static func execute(
	path: String, arguments: PackedStringArray, output := [], stderr := false, console := false
) -> int:
	return -1 if _stops(path, arguments) else OS.execute(path, arguments, output, stderr, console)


static func execute_with_pipe(
	path: String, arguments: PackedStringArray, blocking := true
) -> Dictionary:
	if _stops(path, arguments):
		return {}
	return OS.callv(&"execute_with_pipe", [path, arguments] + ([] if blocking else [false]))


static func create_process(path: String, arguments: PackedStringArray, console := false) -> int:
	return -1 if _stops(path, arguments) else OS.create_process(path, arguments, console)


static func create_instance(arguments: PackedStringArray) -> int:
	return create_process(OS.get_executable_path(), arguments)


static func open_with_program(program: String, paths: PackedStringArray) -> Error:
	return FAILED if _stops(program, paths) else OS.call(&"open_with_program", program, paths)


static func set_restart_on_exit(restart: bool, arguments := PackedStringArray()) -> void:
	if not (restart and _stops(OS.get_executable_path(), arguments)):
		OS.set_restart_on_exit(restart, arguments)


static func shell_open(uri: String) -> Error:
	return FAILED if _stops(uri) else OS.shell_open(uri)


static func shell_show_in_file_manager(path: String, open_folder := true) -> Error:
	return FAILED if _stops(path) else OS.shell_show_in_file_manager(path, open_folder)


## The id of a program that was not started is -1, which would stand for all of the user's.
static func kill(pid: int) -> Error:
	return FAILED if Isolation.holds("programs") and pid != OS.get_process_id() else OS.kill(pid)


static func call_with_array(method: StringName, arguments: Array) -> Variant:
	var programs: Object = load("res://addons/tickbridge/isolation/programs.gd")
	if method == &"move_to_trash":
		return Files.move_to_trash.callv(arguments)
	return (programs if method in _HELD else OS).callv(method, arguments)


static func call_by_name(
	method: StringName,
	a: Variant = _NOT_GIVEN,
	b: Variant = _NOT_GIVEN,
	c: Variant = _NOT_GIVEN,
	d: Variant = _NOT_GIVEN,
	e: Variant = _NOT_GIVEN
) -> Variant:
	var is_given := func(each: Variant) -> bool: return not is_same(each, _NOT_GIVEN)
	return call_with_array(method, [a, b, c, d, e].filter(is_given))


static func _stops(program: String, arguments := PackedStringArray()) -> bool:
	if Isolation.holds("programs"):
		Isolation.stop("programs", PackedStringArray([program]) + arguments)
	return Isolation.holds("programs")
