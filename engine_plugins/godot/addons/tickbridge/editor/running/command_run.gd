@tool
extends "child_process.gd"
## Runs a `tickbridge` command in the project's folder, and reads its stream of JSON lines.

signal heard(event: Dictionary)

const STREAM_VERSION := 1
const CHECK_FAILED := 1
const INTERRUPTED := 130
const _GRACE_MSEC := 8000  # for a training run to save

## Of the latest command. Each is empty if there was none.
var last_error := ""
var first_output := ""


func _init() -> void:
	grace_msec = _GRACE_MSEC
	printed.connect(_parse)
	complained.connect(_note_complaint)


## Await it for the exit status. The games that it starts use this editor's executable.
func run_command(command: String, arguments: PackedStringArray) -> int:
	last_error = ""
	first_output = ""
	var project := ProjectSettings.globalize_path("res://").simplify_path()
	var words := PackedStringArray(["--json-lines", "--watch-stdin", "--directory", project])
	return await run(command, words + arguments, {"GODOT": OS.get_executable_path()})


## The line for a shell in the project's folder.
static func spell(arguments: PackedStringArray) -> String:
	var plain := RegEx.create_from_string("^[\\w@+=:,./-]+$")
	var words := PackedStringArray(["tickbridge"])
	for word: String in arguments:
		if plain.search(word):
			words.append(word)
		elif OS.has_feature("windows"):
			words.append('"%s"' % word.replace('"', '\\"'))
		else:
			words.append("'%s'" % word.replace("'", "'\\''"))
	return " ".join(words)


## Splits at spaces, except within quotes.
static func split(line: String) -> PackedStringArray:
	var quoted := RegEx.create_from_string("\"([^\"]*)\"|'([^']*)'")
	var words := PackedStringArray()
	for found: RegExMatch in RegEx.create_from_string("(?:\"[^\"]*\"|'[^']*'|\\S)+").search_all(
		line
	):
		words.append(quoted.sub(found.get_string(), "$1$2", true))
	return words


func _parse(line: String) -> void:
	var json := JSON.new()
	if json.parse(line) == OK and json.data is Dictionary and json.data.has("event"):
		_note(json.data)
		heard.emit(json.data)
	else:
		complained.emit(line)


func _note(event: Dictionary) -> void:
	if event["event"] == "message" and event["level"] == "error":
		last_error = event["text"]
	elif event["event"] == "output" and first_output.is_empty():
		first_output = event["text"]


# A command that cannot read its flags, or that crashes, says so on stderr.
func _note_complaint(line: String) -> void:
	if "error: " in line or "Error: " in line:
		last_error = line
