@tool
extends VBoxContainer
## What the panel's tabs share: a toolbar, a run with its status and output, and its command line.

const TickCommandRun := preload("../running/command_run.gd")
const TickPlaces := preload("places.gd")
const TickText := preload("text_view.gd")
const TickWidgets := preload("widgets.gd")
const _IN_A_WINDOW := "The game opens in a window. Close that, or press Stop."
const _VERDICT := "In the window: "

## The path of `tickbridge`.
var command := ""

var _toolbar := HFlowContainer.new()
var _body := HSplitContainer.new()
var _stop := TickWidgets.button("Stop", "Stop", _ask_to_stop)
var _flags := LineEdit.new()
var _bar := TickWidgets.progress_bar()
var _status := TickWidgets.label("", true)
var _status_icon := TextureRect.new()
var _command_line := LineEdit.new()
var _shows_output := TickWidgets.button("Output", "Terminal", _update_output)
var _output := TickText.new()
var _run := TickCommandRun.new()
var _window_run := TickCommandRun.new()  # A replay or a bot can be watched during another run.
var _icon_name := ""  # of the status
var _status_before_window := ["", ""]  # its text and its icon's name
var _is_stopping := false
var _is_saving := false  # The editor goes on calling the panel while it saves.


func _init() -> void:
	_flags.placeholder_text = "More flags"
	_flags.tooltip_text = "Added to the command, as in --seed 3 --allow network."
	_flags.size_flags_horizontal = SIZE_EXPAND_FILL
	_command_line.editable = false
	_command_line.placeholder_text = "Each run shows its command here."
	_command_line.tooltip_text = "This does the same in a terminal or in CI, in the project's folder."
	_command_line.size_flags_horizontal = SIZE_EXPAND_FILL
	_shows_output.toggle_mode = true
	_shows_output.theme_type_variation = &"FlatButton"
	_status_icon.stretch_mode = TextureRect.STRETCH_KEEP_CENTERED
	_output.scroll_following = true
	_body.size_flags_vertical = SIZE_EXPAND_FILL
	var copy := TickWidgets.button("", "ActionCopy", _copy_command, "Copy the command.")
	var status_row := _fill(HBoxContainer.new(), [_bar, _status_icon, _status])
	for child: Node in [_toolbar, status_row, _body, _output, _run, _window_run]:
		add_child(child)
	add_child(
		_fill(
			HBoxContainer.new(), [TickWidgets.label("In CI:"), _command_line, copy, _shows_output]
		)
	)
	_output.hide()
	_bar.hide()
	for run: TickCommandRun in [_run, _window_run]:
		run.heard.connect(_log_event)
		run.complained.connect(_output.add_line)
	_run.heard.connect(_hear)


func _ready() -> void:
	_flags.text = TickWidgets.recall("%s_flags" % name, "")
	_flags.text_changed.connect(
		func(text: String) -> void: TickWidgets.remember("%s_flags" % name, text)
	)
	theme_changed.connect(_refresh, CONNECT_DEFERRED)
	_refresh()


func is_busy() -> bool:
	return _run.is_running() or _is_saving


## Called when the tab comes into view, and the panel has a command.
func open() -> void:
	pass


## Takes an event of the page's run.
func _hear(_event: Dictionary) -> void:
	pass


## Makes the controls show the page's state.
func _refresh() -> void:
	_stop.disabled = not (is_busy() or _window_run.is_running())
	_stop.text = "Kill" if _is_stopping else "Stop"
	_bar.visible = is_busy()
	_show_status(_status.tooltip_text, _icon_name)


# Await it for the exit status. If the command could not do its work, the page then says why.
func _start(arguments: PackedStringArray, doing: String, saves: bool = true) -> int:
	if saves:
		_prepare()
	_output.empty()
	_bar.value = 0.0
	_show_status(doing)
	var status := await _follow(_run, arguments)
	var was_stopped := _is_stopping or status == TickCommandRun.INTERRUPTED
	_is_stopping = false
	if was_stopped:
		_show_status("Stopped.")
		status = TickCommandRun.INTERRUPTED
	elif status != OK:
		_show_problem(_run, status)
	_refresh()
	return status


# The command shows the game in a window. It replaces the one that the page has open.
func _start_window(arguments: PackedStringArray) -> void:
	if _window_run.is_running():
		_window_run.kill()
		await _window_run.exited
		await get_tree().process_frame
	if _window_run.is_running():
		return
	_prepare()
	if not _status.text.begins_with(_VERDICT):
		_status_before_window = [_status.tooltip_text, _icon_name]
	if not is_busy():
		_show_status(_IN_A_WINDOW, "Window")
	var status := await _follow(_window_run, arguments)
	var verdict := _window_run.last_error if _window_run.last_error else _window_run.first_output
	if status == TickCommandRun.CHECK_FAILED and verdict:
		# A replay of a bug is meant to fail, so the list stays in view.
		_show_status(_VERDICT + TickPlaces.shorten(verdict), "StatusWarning")
	elif status != OK and _window_run.last_error:
		_show_problem(_window_run, status)
	elif _status.text == _IN_A_WINDOW:
		_show_status.callv(_status_before_window)
	_refresh()


func _follow(run: TickCommandRun, arguments: PackedStringArray) -> int:
	_command_line.text = TickCommandRun.spell(arguments)
	_refresh.call_deferred()
	return await run.run_command(command, arguments)


func _prepare() -> void:
	if EditorInterface.get_editor_settings().get_setting("run/auto_save/save_before_running"):
		_is_saving = true
		EditorInterface.save_all_scenes()
		_is_saving = false
	TickPlaces.make_results_folder()


func _more_flags() -> PackedStringArray:
	return TickCommandRun.split(_flags.text)


# Those of the person's flags that another command takes too. Each has one value.
func _game_flags(shared: Array[String]) -> PackedStringArray:
	var words := _more_flags()
	var flags := PackedStringArray()
	for index: int in words.size():
		if words[index].get_slice("=", 0) in shared:
			flags.append_array(words.slice(index, index + (1 if "=" in words[index] else 2)))
	return flags


func _show_status(text: String, icon_name: String = "") -> void:
	_status.text = text.get_slice("\n", 0)
	_status.tooltip_text = text
	_icon_name = icon_name
	_status_icon.texture = TickWidgets.icon(icon_name) if icon_name else null


func _show_problem(run: TickCommandRun, status: int) -> void:
	var fallback := "The command ended with the exit status %d. See its output." % status
	_show_status(run.last_error if run.last_error else fallback, "StatusError")
	if run.last_error:
		_shows_output.button_pressed = true
		_update_output()


func _show_results() -> void:
	_shows_output.button_pressed = false
	_update_output()


func _ask_to_stop() -> void:
	if not is_busy():
		_window_run.ask_to_stop()
	elif _is_stopping:
		_run.kill()
	else:
		_is_stopping = true
		_run.ask_to_stop()
		_show_status("Stopping, and saving what there is…")
	_refresh()


func _log_event(event: Dictionary) -> void:
	match event["event"]:
		"output":
			_output.add_line(event["text"])
		"message":
			_output.add_line(event["text"], event["level"])


func _update_output() -> void:
	_output.visible = _shows_output.button_pressed
	_body.visible = not _output.visible


func _copy_command() -> void:
	DisplayServer.clipboard_set(_command_line.text)


static func _fill(parent: Container, controls: Array[Control]) -> Container:
	for control: Control in controls:
		parent.add_child(control)
	return parent
