@tool
extends Node
## One program at a time, whose output is read without ever waiting for it. It ends with the editor.

signal printed(line: String)
signal complained(line: String)
signal exited(status: int)

const NOT_STARTED := -1
const _CHUNK_BYTES := 65536
const _MOST_CHUNKS := 16  # a frame, so that a flood cannot hold the editor up
const _NEWLINE := 10

## How long a closing editor waits for a program that has been asked to stop, before it kills it.
var grace_msec := 0

var _pid := 0
var _pipes: Array[FileAccess] = []  # stdin with stdout, and stderr
var _unfinished: Array[PackedByteArray] = []  # each pipe's last line
var _was_killed := false


func _ready() -> void:
	set_process(is_running())


func _process(_delta: float) -> void:
	var has_ended := _was_killed or not OS.is_process_running(_pid)
	if _read() or not has_ended:
		return
	for index: int in _pipes.size():
		if not _unfinished[index].is_empty():
			_take(index, PackedByteArray([_NEWLINE]))
	var status := NOT_STARTED if _was_killed else OS.get_process_exit_code(_pid)
	_pid = 0
	_pipes.clear()
	set_process(false)
	exited.emit(status)


# Not on leaving the tree, which it also does when the panel is moved to another dock.
func _notification(what: int) -> void:
	if what != NOTIFICATION_PREDELETE or not is_running():
		return
	set_block_signals(true)
	ask_to_stop()
	var deadline := Time.get_ticks_msec() + grace_msec
	while _is_alive() and Time.get_ticks_msec() < deadline:
		_read()
		OS.delay_msec(20)
	kill()


func is_running() -> bool:
	return _pid != 0


## Await it for the exit status. [param variables] are added to the program's environment.
func run(program: String, arguments: PackedStringArray, variables: Dictionary = {}) -> int:
	assert(not is_running())
	var earlier := {}
	for variable: String in variables:
		earlier[variable] = OS.get_environment(variable)
		OS.set_environment(variable, variables[variable])
	var started := OS.execute_with_pipe(program, arguments, false)
	for variable: String in earlier:
		if earlier[variable]:
			OS.set_environment(variable, earlier[variable])
		else:
			OS.unset_environment(variable)
	if started.is_empty():
		complained.emit("%s could not be started." % program)
		return NOT_STARTED
	_pid = started["pid"]
	_pipes.assign([started["stdio"], started["stderr"]])
	_unfinished.assign([PackedByteArray(), PackedByteArray()])
	_was_killed = false
	set_process(true)
	return await exited


## Sends a line to its stdin, which a command with `--watch-stdin` takes for Ctrl-C.
func ask_to_stop() -> void:
	if _is_alive():
		_pipes[0].store_line("stop")


func kill() -> void:
	if not _is_alive():
		return
	_was_killed = true
	# Outside Windows it leads a process group, and the negative id takes its children along.
	if OS.has_feature("windows") or OS.kill(-_pid) != OK:
		OS.kill(_pid)


func _is_alive() -> bool:
	return is_running() and not _was_killed and OS.is_process_running(_pid)


# Returns whether there may be more.
func _read() -> bool:
	for round_index: int in _MOST_CHUNKS:
		var has_read := false
		for index: int in _pipes.size():
			var chunk := _pipes[index].get_buffer(_CHUNK_BYTES)
			has_read = has_read or not chunk.is_empty()
			_take(index, chunk)
		if not has_read:
			return false
	return true


func _take(index: int, chunk: PackedByteArray) -> void:
	var end := chunk.rfind(_NEWLINE) if chunk else -1
	if end < 0:
		_unfinished[index].append_array(chunk)
		return
	var text := (_unfinished[index] + chunk.slice(0, end)).get_string_from_utf8()
	_unfinished[index] = chunk.slice(end + 1)
	for line: String in text.split("\n"):
		(complained if index else printed).emit(line.trim_suffix("\r"))
