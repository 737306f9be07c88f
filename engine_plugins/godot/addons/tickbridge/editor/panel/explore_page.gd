@tool
extends "page.gd"
## Explores the game or the open scene, and lists what that finds.

enum TickLayer { HEAT, MARKS }

const TickFindingView := preload("finding_view.gd")
const TickLevelOverlay := preload("level_overlay.gd")
const _FOLDER_KEY := "explore_folder"
const _RESULTS_VERSION := 2
const _WELCOME := "Explore plays the game by itself, and lists the bugs that it runs into."
const _REPLAY_FLAGS: Array[String] = [
	"--allow", "--ignore-error", "--renderer", "--saves", "--timeout"
]
const _MILD_KINDS: Array[String] = ["incomplete", "missed"]

var _explore := TickWidgets.button(
	"Explore", "Play", _explore_game, "Play the game from its start."
)
var _explore_scene := TickWidgets.button(
	"This Scene", "PlayScene", _explore_open_scene, "Explore from the open scene."
)
var _minutes := TickWidgets.minutes_box("explore_minutes", 1)
var _layers := MenuButton.new()
var _report := TickWidgets.button("Report", "ExternalLink", _open_report, "Open it in a browser.")
var _list := TickWidgets.list()
var _view := TickFindingView.new()
var _overlay: TickLevelOverlay
var _folder := ""  # of the results that the page shows
var _report_file := ""
var _findings: Array = []
var _selected := 0
var _headline := ""
var _has_opened := false


func _init(overlay: TickLevelOverlay) -> void:
	super()
	name = "Explore"
	_overlay = overlay
	_layers.text = "Map"
	_layers.flat = false
	_layers.theme_type_variation = &"Button"
	_layers.tooltip_text = "Where the player went, drawn over the level. It needs a player that moves."
	_layers.about_to_popup.connect(_fill_layers)
	_layers.get_popup().index_pressed.connect(_choose_layer)
	_fill(_toolbar, [_explore, _explore_scene, _stop, _minutes, _flags, _layers, _report])
	_fill(_body, [_list, _view])
	_list.hide_folding = true
	_list.set_column_clip_content(0, true)
	_list.item_selected.connect(_select)
	_list.item_mouse_selected.connect(_view.go_there.unbind(2), CONNECT_DEFERRED)
	_list.item_activated.connect(_view.go_there, CONNECT_DEFERRED)
	_view.replay_requested.connect(_replay)
	_view.test_requested.connect(_save_test)


func open() -> void:
	if _has_opened:
		return
	_has_opened = true
	_folder = TickWidgets.recall(_FOLDER_KEY, "")
	_show_status(_WELCOME)
	var results := TickPlaces.read_json(_in_folder("results.json")) if _folder else {}
	if results.get("version") == float(_RESULTS_VERSION):
		_take_results(results)
		_report_file = _in_folder("report.html")
		_overlay.read(_in_folder("maps.json"))
		_show_status("Last time: " + _headline)
	_refresh()


func _hear(event: Dictionary) -> void:
	match event["event"]:
		"exploring":
			_bar.value = event["share"]
			if not _is_stopping:
				_show_status(
					"%s. %s" % [_capitalize(event["doing"]), _describe(event, event["findings"])]
				)
			if event["findings"] != _findings:
				_findings = event["findings"]
				_refresh()
		"explored":
			_take_results(event["results"])
			_show_status("Drawing the report. " + _headline)
			_refresh()
		"report":
			_report_file = event["file"]


func _refresh() -> void:
	super()
	_explore.disabled = is_busy()
	_explore_scene.disabled = is_busy()
	_report.disabled = not FileAccess.file_exists(_report_file)
	_layers.disabled = not _overlay.has_levels()
	_list.clear()
	_list.create_item()
	for finding: Dictionary in _findings:
		var item := _list.create_item()
		var is_mild: bool = finding["kind"] in _MILD_KINDS or finding.get("confirmed") == false
		item.set_icon(0, TickWidgets.icon("StatusWarning" if is_mild else "StatusError"))
		item.set_text(0, TickPlaces.shorten(finding["message"]))
	_selected = clampi(_selected, 0, maxi(_findings.size() - 1, 0))
	if _findings:
		_list.get_root().get_child(_selected).select(0)
	_view.show_finding(_findings[_selected] if _findings else {}, is_busy())


func _explore_game() -> void:
	_run_exploration("explore", [])


func _explore_open_scene() -> void:
	var scene := TickPlaces.get_open_scene()
	if scene:
		_run_exploration("explore-" + TickPlaces.name_folder(scene), ["--scene", scene])
	else:
		_show_status("Open a scene, and save it first.", "StatusWarning")


func _run_exploration(folder: String, flags: PackedStringArray) -> void:
	_folder = TickPlaces.RESULTS.path_join(folder)
	_findings = []
	_selected = 0
	_headline = ""
	_report_file = ""
	_overlay.read("")
	_show_results()
	var arguments := PackedStringArray(["explore", "."]) + flags
	arguments.append_array(["--out", _folder])
	if "--ticks" not in _flags.text:
		arguments.append_array(["--minutes", TickWidgets.spell(_minutes.value)])
	var status := await _start(arguments + _more_flags(), "Starting the game…")
	if _headline.is_empty():
		return
	TickWidgets.remember(_FOLDER_KEY, _folder)
	_overlay.read(_in_folder("maps.json"))
	if _findings:
		_show_results()
	if status == TickCommandRun.INTERRUPTED:
		_show_status("Stopped. " + _headline, "StatusWarning")
	elif _run.last_error.is_empty():
		_show_status(_headline, "StatusSuccess" if status == OK else "StatusError")
	_refresh()


func _take_results(results: Dictionary) -> void:
	_findings = results["findings"] + results["unconfirmed"]
	_headline = _describe(results, _findings)
	for target: Dictionary in results["targets"]:
		if not target["reached"]:
			var message := "%s was not reached. %s" % [target["name"], target["message"]]
			_findings.append(target.merged({"kind": "missed", "message": message}, true))


func _select() -> void:
	_selected = _list.get_selected().get_index()
	_view.show_finding(_findings[_selected], is_busy())


func _replay(finding: Dictionary) -> void:
	var arguments := PackedStringArray(["replay", finding["recording"], "--launch", ".", "--show"])
	_start_window(arguments + _game_flags(_REPLAY_FLAGS))


func _save_test(finding: Dictionary) -> void:
	var title: String = finding["test"].replace("\\", "/").get_file().trim_prefix("test_")
	var path := TickPlaces.unused(TickPlaces.TESTS.path_join("test_" + title.lstrip("0123456789_")))
	var test := path.trim_prefix("res://")
	if await _start(["test", finding["test"], "--copy-to", test], "Saving the test…", false) == OK:
		_show_status("Saved as %s, which fails until this is fixed." % test, "StatusSuccess")


func _fill_layers() -> void:
	var menu := _layers.get_popup()
	menu.clear()
	menu.add_check_item("Heat Map")
	menu.add_check_item("Marks")
	menu.set_item_checked(TickLayer.HEAT, _overlay.shows_heat)
	menu.set_item_checked(TickLayer.MARKS, _overlay.shows_marks)
	menu.add_separator("Levels")
	for scene: String in _overlay.get_scenes():
		menu.add_icon_item(TickWidgets.icon("PackedScene"), scene)


func _choose_layer(index: int) -> void:
	match index:
		TickLayer.HEAT:
			_overlay.shows_heat = not _overlay.shows_heat
		TickLayer.MARKS:
			_overlay.shows_marks = not _overlay.shows_marks
		_:
			TickPlaces.open_file(_layers.get_popup().get_item_text(index))
	_overlay.update()


func _open_report() -> void:
	TickPlaces.open_file(_report_file)


func _in_folder(file: String) -> String:
	return TickPlaces.absolute(_folder.path_join(file))


static func _describe(run: Dictionary, findings: Array) -> String:
	var parts := PackedStringArray([TickWidgets.counted(findings.size(), "finding")])
	for unit: String in ["functions", "lines", "scenes"]:
		if run["coverage"].get(unit):
			parts.append(
				"%s of %s %s" % (run["coverage"][unit].map(TickWidgets.thousands) + [unit])
			)
	parts.append("%s ticks." % TickWidgets.thousands(run["ticks"]))
	return ", ".join(parts)


static func _capitalize(text: String) -> String:
	return text.left(1).to_upper() + text.substr(1)
