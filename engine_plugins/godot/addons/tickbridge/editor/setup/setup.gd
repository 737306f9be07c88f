@tool
extends Node
## Finds a `tickbridge` command of the addon's version, or installs one. Await each function.

## What is being done now.
signal progressed(text: String)
signal logged(line: String)

const TickChildProcess := preload("../running/child_process.gd")
const TickCommandRun := preload("../running/command_run.gd")
const TickPrograms := preload("programs.gd")
const LEAST_PYTHON := "3.11"
const _NO_WHEEL := "pip found no wheel of tickbridge on this computer, and installed nothing."
const _PROBE_SECONDS := 60.0
# Debian and Ubuntu leave ensurepip to a package of its own.
const _PYTHON_PROBE := (
	"import sys, importlib.util as u; print('%d.%d' % sys.version_info[:2],"
	+ " bool(u.find_spec('ensurepip')))"
)

## Why each program of the latest search cannot be used.
var rejections := PackedStringArray()

var _process := TickChildProcess.new()
var _patience := Timer.new()
var _lines := PackedStringArray()
var _is_cancelled := false


func _init() -> void:
	add_child(_process)
	add_child(_patience)
	_patience.one_shot = true
	_patience.timeout.connect(_process.kill)
	_process.printed.connect(_note)
	_process.complained.connect(_note)


## The command's path, or an empty text.
func find_command() -> String:
	rejections.clear()
	var wanted := TickPrograms.get_addon_version()
	for path: String in TickPrograms.find_commands():
		await _probe(path, ["--json-lines", "--version"])
		var start := _find_start_event()
		var version: String = start.get("tickbridge", "")
		if version == wanted and start.get("version") == float(TickCommandRun.STREAM_VERSION):
			return path
		if version:
			rejections.append("%s is version %s, and this addon is %s." % [path, version, wanted])
		elif _lines and _lines[0].begins_with("tickbridge "):
			rejections.append("%s is an earlier build, which the panel cannot use." % path)
		else:
			rejections.append("%s does not run. %s" % [path, _lines[-1] if _lines else ""])
	return ""


## A Python that can make the environment, or an empty text.
func find_python() -> String:
	for path: String in TickPrograms.find_pythons():
		if await _probe(path, ["-c", _PYTHON_PROBE]) != OK or _lines.is_empty():
			continue
		var version := _lines[-1].get_slice(" ", 0)
		if version.naturalnocasecmp_to(LEAST_PYTHON) < 0:
			rejections.append("%s is Python %s, which is too old." % [path, version])
		elif not _lines[-1].ends_with("True"):
			rejections.append("%s lacks the package python%s-venv." % [path, version])
		else:
			return path
	return ""


## Makes the panel's own environment, and installs the [param requirement] there. Returns what went
## wrong, or an empty text. pip reads its usual settings, such as PIP_INDEX_URL and PIP_FIND_LINKS.
func install(python: String, requirement: String) -> String:
	_is_cancelled = false
	var environment := TickPrograms.get_own_environment()
	progressed.emit("Making an environment in %s" % environment)
	var problem := await _step(python, ["-m", "venv", environment])
	return problem if problem else await add(requirement)


## Installs more into the panel's own environment.
func add(requirement: String) -> String:
	_is_cancelled = false
	progressed.emit("Installing %s" % requirement)
	var python := TickPrograms.in_environment(TickPrograms.get_own_environment(), "python")
	var flags := ["--no-input", "--progress-bar=off", "--disable-pip-version-check"]
	var pip := ["-u", "-m", "pip", "install"] + flags
	# tickbridge is on no public index, where anybody could offer a package of that name.
	if requirement.begins_with("tickbridge["):
		var problem := await _step(python, pip + ["--no-index", "--no-deps", requirement])
		if problem:
			return problem if _is_cancelled else _NO_WHEEL
	return await _step(python, pip + [requirement])


func cancel() -> void:
	_is_cancelled = true
	_process.kill()


func _step(program: String, arguments: PackedStringArray) -> String:
	_lines.clear()
	logged.emit("%s %s" % [program, " ".join(arguments)])
	if await _process.run(program, arguments) == OK:
		return ""
	if _is_cancelled:
		return "The installation was cancelled."
	return "The installation failed. %s" % (_lines[-1] if _lines else "")


func _probe(program: String, arguments: PackedStringArray) -> int:
	_lines.clear()
	_patience.start(_PROBE_SECONDS)
	var status := await _process.run(program, arguments)
	_patience.stop()
	return status


func _find_start_event() -> Dictionary:
	var json := JSON.new()
	for line: String in _lines:
		if json.parse(line) == OK and json.data is Dictionary:
			return json.data
	return {}


func _note(line: String) -> void:
	if line.strip_edges().is_empty():
		return
	_lines.append(line.strip_edges())
	if _patience.is_stopped():
		logged.emit(line)
		progressed.emit(line.strip_edges())
