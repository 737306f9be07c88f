@tool
extends "page.gd"
## Lists the project's scripted tests and scenarios, runs them, and records a new one.

const _ICONS := {
	"": "GuiRadioUnchecked",
	"running": "Play",
	"passed": "StatusSuccess",
	"failed": "StatusError",
	"skipped": "StatusWarning",
}
const _OF_A_RUN: Array[String] = ["seconds", "message", "details", "page", "replay"]

var _run_all := TickWidgets.button("Run All", "Play", _run_tests.bind(""))
var _run_one := TickWidgets.button("Run Selected", "PlayScene", _run_selected)
var _record := TickWidgets.button(
	"Record…", "Joypad", _name_recording, "Play the game yourself, and keep that as a test."
)
var _reload := TickWidgets.button("", "Reload", _list_tests, "List the tests again.")
var _open_file := TickWidgets.button("Open File", "Script", _open_source)
var _open_page := TickWidgets.button("Steps and Pictures", "Image", _open_pictures)
var _replay := TickWidgets.button("Replay", "PlayStart", _replay_failure)
var _list := TickWidgets.list()
var _details := TickText.new()
var _tests := {}  # by id, the fields of each one's events
var _items := {}  # by id
var _named: Array[String] = []  # the ids that the latest run has told of
var _selected := ""  # a test's id or a file's
var _files_seen := ""


func _init() -> void:
	super()
	name = "Tests"
	_flags.tooltip_text = "Added to the command, as in --junit results.xml."
	_fill(_toolbar, [_run_all, _run_one, _stop, _record, _reload, _flags])
	var pane := TickWidgets.fill_pane(
		VBoxContainer.new(), [_open_file, _open_page, _replay], _details
	)
	_fill(_body, [_list, pane])
	_list.columns = 2
	_list.set_column_expand(1, false)
	_list.set_column_clip_content(0, true)
	_list.set_column_custom_minimum_width(1, roundi(TickWidgets.scaled(64)))
	_list.item_selected.connect(_select)
	_list.item_activated.connect(_run_selected)


func open() -> void:
	var files := str(TickPlaces.list_with_times(TickPlaces.TESTS))
	if files != _files_seen and not is_busy():
		_list_tests()


func _hear(event: Dictionary) -> void:
	var id: String = event.get("id", "")
	match event["event"]:
		"test":
			_named.append(id)
			_tests[id] = _tests.get(id, {}).merged(event, true)
			_add_item(id)
		"test_started" when id in _tests:
			for field: String in _OF_A_RUN:
				_tests[id].erase(field)
			_tests[id]["outcome"] = "running"
			_show_status("Running " + id)
			_update_item(id)
		"test_ended" when id in _tests:
			_tests[id].merge(event, true)
			_bar.value = float(_named.find(id) + 1) / _named.size()
			_update_item(id)


func _refresh() -> void:
	super()
	for button: Button in [_run_all, _record, _reload]:
		button.disabled = is_busy()
	_run_one.disabled = is_busy() or _selected.is_empty()
	_list.clear()
	_items.clear()
	_list.create_item()
	for id: String in _tests:
		_add_item(id)
	if _selected in _items:
		_items[_selected].select(0)
		_list.scroll_to_item(_items[_selected])
	_show_details()


func _list_tests() -> void:
	_files_seen = str(TickPlaces.list_with_times(TickPlaces.TESTS))
	_named.clear()
	var status := await _start(["test", "--list"], "Listing the tests…", false)
	if status == OK or _named:
		_forget_unnamed()
	if status == OK:
		var empty := "There are no tests yet. Record one, or save a finding of Explore as one."
		_show_status(TickWidgets.counted(_tests.size(), "test") + "." if _tests else empty)
	_refresh()


func _run_selected() -> void:
	if _selected and not is_busy():
		_run_tests(_selected)


func _run_tests(id: String) -> void:
	_named.clear()
	_show_results()
	var arguments := PackedStringArray(["test", "./" + id] if id else ["test"])
	var status := await _start(arguments + _more_flags(), "Starting the tests…")
	for test: Dictionary in _tests.values():
		if test.get("outcome") == "running":
			test.erase("outcome")
	if _named and status != TickCommandRun.INTERRUPTED:
		if id.is_empty():
			_forget_unnamed()
		_sum_up()
	_refresh()


func _sum_up() -> void:
	var parts := PackedStringArray()
	var failed := _ids_with("failed")
	for outcome: String in ["failed", "passed", "skipped"]:
		if _ids_with(outcome):
			parts.append("%d %s" % [_ids_with(outcome).size(), outcome])
	if parts:
		_show_status(", ".join(parts) + ".", _ICONS["failed" if failed else "passed"])
	if failed:
		_selected = failed[0]
		_show_results()


func _ids_with(outcome: String) -> Array:
	return _named.filter(func(id: String) -> bool: return _tests[id].get("outcome") == outcome)


func _forget_unnamed() -> void:
	for id: String in _tests.keys():
		if id not in _named:
			_tests.erase(id)


func _add_item(id: String) -> void:
	var file := id.get_slice("::", 0)
	for key: String in [file, id]:
		if key not in _items:
			var item := _list.create_item(_items.get(file))
			item.set_text(0, key.trim_prefix(file + "::"))
			item.set_icon(0, TickWidgets.icon("TextFile"))
			item.set_metadata(0, key)
			item.set_text_alignment(1, HORIZONTAL_ALIGNMENT_RIGHT)
			_items[key] = item
	_update_item(id)


func _update_item(id: String) -> void:
	var test: Dictionary = _tests[id]
	var item: TreeItem = _items[id]
	item.set_icon(0, TickWidgets.icon(_ICONS[test.get("outcome", "")]))
	item.set_text(1, "%.1f s" % test["seconds"] if "seconds" in test else "")
	if id == _selected:
		_show_details()


func _select() -> void:
	_selected = _list.get_selected().get_metadata(0)
	_run_one.disabled = is_busy()
	_show_details()


func _show_details() -> void:
	var test: Dictionary = _tests.get(_selected, {})
	_open_file.disabled = _selected not in _items
	_open_page.disabled = not test.get("page")
	_replay.disabled = not test.get("replay")
	_details.empty()
	if test.is_empty():
		return
	if test.get("outcome") == "failed":
		var place := " on line %d" % test["line"] if test.get("line") else ""
		_details.add_line("%s failed%s." % [test["file"].get_file(), place], "heading")
		_details.add_line(test["message"], "error")
		if test["details"] != test["message"]:
			_details.add_line("\n" + test["details"])
	elif test.get("outcome"):
		_details.add_line(test["outcome"].capitalize() + ".")
	else:
		_details.add_line("It has not been run yet.")


func _open_source() -> void:
	var line: Variant = _tests.get(_selected, {}).get("line")
	TickPlaces.open_file(TickPlaces.absolute(_selected.get_slice("::", 0)), line if line else 0)


func _open_pictures() -> void:
	TickPlaces.open_file(_tests[_selected]["page"])


func _replay_failure() -> void:
	_start_window(_tests[_selected]["replay"])


func _name_recording() -> void:
	DirAccess.make_dir_absolute(TickPlaces.TESTS)
	var suggestion := TickPlaces.unused(TickPlaces.TESTS.path_join("test_play.py"))
	TickWidgets.choose_file(self, "*.py", _record_test, suggestion)


func _record_test(path: String) -> void:
	var file := path.get_file()
	if not file.begins_with("test_"):  # pytest would not find it
		path = TickPlaces.unused(path.get_base_dir().path_join("test_" + file))
	_show_results()
	var recording := TickPlaces.RESULTS.path_join(path.get_file().get_basename() + ".tbrec")
	recording = TickPlaces.unused("res://" + recording).trim_prefix("res://")
	var test := path.trim_prefix("res://")
	var arguments := PackedStringArray(["record", ".", "--out", recording, "--test", test])
	var status := await _start(arguments, "Play the game, and close its window when you are done.")
	if status in [OK, TickCommandRun.INTERRUPTED] and FileAccess.file_exists(path):
		_selected = test
		var line := _command_line.text
		await _list_tests()
		_command_line.text = line
		_show_status("Your play is now the test %s." % test, "StatusSuccess")
