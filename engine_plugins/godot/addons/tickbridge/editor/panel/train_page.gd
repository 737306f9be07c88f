@tool
extends "page.gd"
## Checks and trains the agents of the open scene, and hands them the result.

const TickAgentWarnings := preload("../nodes/agent_warnings.gd")
const TickChoices := preload("../nodes/choices.gd")
const TickCurvePlot := preload("curve_plot.gd")
const TickPolicyAssignment := preload("../nodes/policy_assignment.gd")
const _GAME_FLAGS: Array[String] = [
	"--allow", "--arg", "--ignore-error", "--parameter", "--renderer", "--saves", "--timeout"
]
const _HINT := (
	"Train needs an agent. Right-click your player in the scene dock, and choose Add a Bot to This"
	+ " Node. One that is in the player's own scene counts too, even if the game spawns it."
)
const _PART := "Train runs the open scene alone. To train it in its level, open %s."
const _QUIET_SECONDS := 1.5
const _START_OVER := "%s has been trained before. Start from nothing, and replace that run?"

var _train := TickWidgets.button("Train", "Play", _train_anew, "Check and train the open scene.")
var _resume := TickWidgets.button("Resume", "DebugContinue", _check_and_train.bind("--resume"))
var _minutes := TickWidgets.minutes_box("train_minutes", 5)
var _watch := TickWidgets.button("Watch the Bot", "GuiVisibilityVisible", _watch_bot)
var _use := TickWidgets.button(
	"Use This Policy",
	"Instance",
	_use_policies,
	"Copy it into the project, and give it to the agent."
)
var _plot := TickCurvePlot.new()
var _notes := TickText.new()
var _scene := ""  # whose run the page shows
var _has_errors := false
var _progress := ""
var _is_trained := false  # What the command says from then on is its verdict.


func _init() -> void:
	super()
	name = "Train"
	_fill(_toolbar, [_train, _resume, _stop, _minutes, _flags])
	_fill(_body, [_plot, TickWidgets.fill_pane(VBoxContainer.new(), [_watch, _use], _notes)])
	_notes.scroll_following = true


## Also call it when another scene has been opened.
func open() -> void:
	var scene := TickPlaces.get_open_scene()
	if is_busy() or (scene == _scene and (_has_run() or _command_line.text)):
		return
	_scene = scene
	_plot.curves = TickWidgets.recall(_folder(), {}) if _has_run() else {}
	_notes.empty()
	if _scene.is_empty():
		_show_status("Open a saved scene that has an agent.")
	elif _has_run():
		_show_status("%s has been trained." % _scene)
	else:
		_show_status("%s has not been trained." % _scene)
		if TickAgentWarnings.find_agents(EditorInterface.get_edited_scene_root()).is_empty():
			_notes.add_line(_HINT)
		elif TickChoices.list_scenes_with(_scene):
			_notes.add_line(_PART % " or ".join(TickChoices.list_scenes_with(_scene).slice(0, 3)))
	_refresh()


func _hear(event: Dictionary) -> void:
	match event["event"]:
		"inspected":
			_show_checks(event["summary"])
		"training":
			_show_progress(event)
		"curve":
			_plot.curves.erase(event["behavior"])
			for point: Array in event["points"]:
				if point[1] != null:
					_plot.add_point(event["behavior"], point[0], point[1])
		"trained":
			_is_trained = true
		"message" when _progress and (event["level"] != "info" or _is_trained):
			_notes.add_line(event["text"], event["level"])
		"message" when _progress:
			_show_if_quiet(event["text"])


func _refresh() -> void:
	super()
	_train.disabled = is_busy() or _scene.is_empty()
	_resume.disabled = is_busy() or not _has_run()
	_watch.disabled = _find_policies().is_empty()
	_use.disabled = _watch.disabled or is_busy()


func _folder() -> String:
	return TickPlaces.RESULTS.path_join("train").path_join(TickPlaces.name_folder(_scene))


func _has_run() -> bool:
	return not _find_files("checkpoint.*").is_empty()


func _find_policies() -> Array:
	return _find_files("*.tbpolicy")


func _find_files(pattern: String) -> Array:
	var files := TickPlaces.list_with_times(TickPlaces.absolute(_folder())).keys()
	var matches := func(file: String) -> bool: return file.match(pattern)
	return files.filter(matches).map(_folder().path_join)


func _train_anew() -> void:
	open()
	if not _has_run():
		_check_and_train("")
	elif await TickWidgets.ask(self, _START_OVER % _scene, "Start Over"):
		_check_and_train("--overwrite")


func _check_and_train(flag: String) -> void:
	_notes.empty()
	_show_results()
	_has_errors = false
	_progress = ""
	_is_trained = false
	var game := PackedStringArray([".", "--scene", _scene])
	var check := PackedStringArray(["inspect"]) + game + _game_flags(_GAME_FLAGS)
	if await _start(check, "Checking the agents with random actions…") != OK:
		if _has_errors:
			_show_status("The checks found errors, so nothing was trained.", "StatusError")
		return
	var arguments := PackedStringArray(["train"]) + game
	arguments.append_array(["--out", _folder(), "--minutes", TickWidgets.spell(_minutes.value)])
	arguments.append_array(["--instances", "auto", flag] if flag else ["--instances", "auto"])
	_plot.curves = {}
	_progress = "Starting the game…"
	var status := await _start(arguments + _more_flags(), _progress, false)
	TickWidgets.remember(_folder(), _plot.curves)
	if status == OK:
		_show_status("Done. " + _progress, "StatusSuccess")
	elif status == TickCommandRun.INTERRUPTED and _has_run():
		_show_status("Stopped. Resume goes on from what was saved.")


func _show_checks(summary: Dictionary) -> void:
	for finding: Dictionary in summary["findings"]:
		_has_errors = _has_errors or finding["severity"] == "error"
		_notes.add_line(finding["message"], finding["severity"])
	if summary["findings"].is_empty():
		_notes.add_line("The checks found nothing wrong.", "success")


func _show_progress(event: Dictionary) -> void:
	var episodes := 0
	for behavior: String in event["behaviors"]:
		var standing: Dictionary = event["behaviors"][behavior]
		episodes += standing["episodes"]
		if standing["mean_return"] != null:
			_plot.add_point(behavior, standing["steps"], standing["mean_return"])
	var counts := [
		TickWidgets.counted(event["steps"], "step"),
		TickWidgets.counted(episodes, "episode"),
		TickWidgets.thousands(event["seconds"]),
	]
	_progress = "%s and %s, after %s s." % counts
	_bar.value = event["share_done"]
	if not _is_stopping:
		_show_status(_progress)
	_watch.disabled = _find_policies().is_empty()


# Such as that the policies are being scored, which takes a while and has no progress of its own.
func _show_if_quiet(text: String) -> void:
	var earlier := _progress
	await get_tree().create_timer(_QUIET_SECONDS).timeout
	if _progress == earlier and is_busy() and not _is_stopping:
		_show_status(text)


func _watch_bot() -> void:
	var arguments := PackedStringArray(["serve", "--launch", ".", "--scene", _scene, "--show"])
	for file: String in _find_policies():
		arguments.append_array(["--policy", "%s=%s" % [_behavior_of(file), file]])
	_start_window(arguments + _game_flags(_GAME_FLAGS))


func _use_policies() -> void:
	_show_results()
	var scene := _scene
	for file: String in _find_policies():
		var source := TickPlaces.absolute(file)
		var outcome := await TickPolicyAssignment.use(source, _behavior_of(file), scene)
		if scene != TickPlaces.get_open_scene():  # The page now shows that other scene.
			_notes.empty()
			_show_status("The agent of %s is in this scene." % scene)
		_notes.add_line(outcome)


# A behavior's name may have characters that a file's cannot.
static func _behavior_of(file: String) -> String:
	return file.get_file().get_basename().uri_decode()
