@tool
extends VBoxContainer
## One finding of an exploration, with what can be done about it.

signal replay_requested(finding: Dictionary)
signal test_requested(finding: Dictionary)

const TickPlaces := preload("places.gd")
const TickText := preload("text_view.gd")
const TickWidgets := preload("widgets.gd")

var _script := TickWidgets.button("Script", "Script", _open_script, "Open the script at the line.")
var _scene := TickWidgets.button(
	"Scene", "PackedScene", _open_scene, "Open the scene at the place."
)
var _replay := TickWidgets.button(
	"Replay", "PlayStart", _request.bind(replay_requested), "Watch it happen in a window."
)
var _save := TickWidgets.button(
	"Save as Test",
	"Save",
	_request.bind(test_requested),
	"Keep a test that fails until this is fixed."
)
var _text := TickText.new()
var _finding := {}


func _init() -> void:
	TickWidgets.fill_pane(self, [_script, _scene, _replay, _save], _text)


## While an exploration runs, a finding has neither its recording nor its test yet.
func show_finding(finding: Dictionary, is_busy: bool) -> void:
	_finding = finding
	_script.disabled = _find_line().is_empty()
	_scene.disabled = not finding.get("scene")
	_replay.disabled = not finding.get("recording")
	_save.disabled = is_busy or not finding.get("test")
	_text.empty()
	if finding.is_empty():
		return
	_text.add_line(finding["kind"].capitalize(), "heading")
	_text.add_line(finding["message"])
	if finding.get("scene"):
		_text.add_line("In " + finding["scene"])
	if finding.get("confirmed") == false and finding["kind"] != "missed":
		var doubt := "It did not happen again in a fresh game. %s" % finding.get("likely_cause", "")
		_text.add_line(doubt, "warning")
	var steps: Array = finding.get("steps", [])
	if steps:
		_text.add_line("Steps", "heading")
	for index: int in steps.size():
		_text.add_line("%d. %s" % [index + 1, steps[index]])


## Goes to its line if it has one, and otherwise to its place.
func go_there() -> void:
	if not _script.disabled:
		_open_script()
	elif not _scene.disabled:
		_open_scene()


# A file and a line, or nothing. A finding has those as fields only once it has been proved.
func _find_line() -> Array:
	if _finding.get("file"):
		return [_finding["file"], int(_finding["line"]) if _finding.get("line") else 0]
	for found: RegExMatch in TickPlaces.find_all(_finding.get("message", "")):
		if found.get_string("line"):
			return [found.get_string("file"), found.get_string("line").to_int()]
	return []


func _open_script() -> void:
	TickPlaces.open_file(_find_line()[0], _find_line()[1])


func _open_scene() -> void:
	var place: Variant = _finding.get("position")
	TickPlaces.open_scene(_finding["scene"], place if place else [])


func _request(request: Signal) -> void:
	request.emit(_finding)
