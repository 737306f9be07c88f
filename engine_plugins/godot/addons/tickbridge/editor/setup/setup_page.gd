@tool
extends VBoxContainer
## What the panel shows until it has a `tickbridge` command.

signal found(command: String)

const TickPrograms := preload("programs.gd")
const TickSetup := preload("setup.gd")
const TickText := preload("../panel/text_view.gd")
const TickWidgets := preload("../panel/widgets.gd")
const _GET_PYTHON := {
	"Windows":
	(
		"Download it from python.org/downloads, and tick “Add python.exe to PATH” in its"
		+ " installer. Then restart Godot."
	),
	"macOS": "Download it from python.org/downloads and run its installer. Then press Look Again.",
	"Linux":
	(
		"On Debian or Ubuntu, run `sudo apt install python3 python3-venv` in a terminal; on"
		+ " Fedora, `sudo dnf install python3`. Then press Look Again."
	),
}
const _WITHOUT_WHEEL := (
	"This copy of the addon does not bring the command along. If `tickbridge install` put it here,"
	+ " press Locate the Command and choose that program. Otherwise press Install from a Wheel, and"
	+ " choose the release's .whl file."
)
const _QUESTION := (
	"pip will put %s, and the libraries that it needs, into this folder:\n%s\n\n"
	+ "%s Delete the folder to remove them."
)

var _setup := TickSetup.new()
var _text := TickText.new()
var _log := TickText.new()
var _choices := HFlowContainer.new()
var _work := HBoxContainer.new()
var _doing := TickWidgets.label("", true)
var _needing_python: Array[Button] = []
var _python := ""
var _is_busy := false


func _init() -> void:
	name = "Set-up"
	_text.fit_content = true
	_text.size_flags_vertical = SIZE_FILL
	_log.scroll_following = true
	(
		_needing_python
		. assign(
			[
				TickWidgets.button("Install…", "AssetLib", _offer_release),
				TickWidgets.button("Install from a Wheel…", "Load", _choose_wheel),
			]
		)
	)
	for button: Button in _needing_python:
		_choices.add_child(button)
	_choices.add_child(TickWidgets.button("Locate the Command…", "Folder", _choose_command))
	_choices.add_child(TickWidgets.button("Look Again", "Reload", look))
	var bar := TickWidgets.progress_bar()
	bar.indeterminate = true
	bar.editor_preview_indeterminate = true
	for control: Control in [TickWidgets.button("Cancel", "Stop", _setup.cancel), bar, _doing]:
		_work.add_child(control)
	for child: Node in [_setup, _text, _choices, _work, _log]:
		add_child(child)
	for control: Control in [_choices, _work, _log]:
		control.hide()
	_setup.progressed.connect(_doing.set_text)
	_setup.logged.connect(_log.add_line)


## Looks for the command, and offers to install it if there is none.
func look(problem: String = "") -> void:
	if _is_busy:
		return
	_begin("Looking for the tickbridge command…")
	var command := await _setup.find_command()
	if command.is_empty():
		_python = await _setup.find_python()
	_is_busy = false
	if command:
		_log.hide()
		found.emit(command)
		if problem:
			TickWidgets.tell(self, problem)
	else:
		_explain(problem)


func offer_pytorch() -> void:
	var requirement := TickPrograms.get_requirement("train")
	var place := TickPrograms.get_own_environment()
	var question := (
		_QUESTION % ["PyTorch", place, "pip downloads them, and they can take several gigabytes."]
	)
	if await TickWidgets.ask(self, question, "Install"):
		show()
		_install(_setup.add.bind(requirement))


func _begin(text: String) -> void:
	_is_busy = true
	_choices.hide()
	_text.empty()
	_text.add_line(text)


func _explain(problem: String) -> void:
	_text.empty()
	var version := TickPrograms.get_addon_version()
	_text.add_line("The panel needs the tickbridge command, version %s." % version, "heading")
	if problem:
		_text.add_line(problem, "error")
	for rejection: String in _setup.rejections:
		_text.add_line(rejection, "warning")
	if not TickPrograms.has_wheel():
		_text.add_line(_WITHOUT_WHEEL)
	elif _python:
		_text.add_line("Install puts it into an environment of its own, outside your project.")
	if _python.is_empty():
		var advice: String = _GET_PYTHON.get(OS.get_name(), _GET_PYTHON["Linux"])
		var need := "Installing it takes Python %s or later, which was not found. "
		_text.add_line(need % TickSetup.LEAST_PYTHON + advice)
	for button: Button in _needing_python:
		button.disabled = _python.is_empty()
	_choices.show()


func _offer_release() -> void:
	_offer(TickPrograms.get_requirement("test"))


func _choose_wheel() -> void:
	TickWidgets.choose_file(self, "*.whl", _offer_wheel)


func _offer_wheel(path: String) -> void:
	var start := "tickbridge-%s-" % TickPrograms.get_addon_version()
	if path.get_file().begins_with(start):
		_offer(path + "[test]")
	else:
		_explain(
			"%s is not this addon's wheel, whose name begins with %s" % [path.get_file(), start]
		)


func _offer(requirement: String) -> void:
	var what := "tickbridge " + TickPrograms.get_addon_version()
	var question := (
		_QUESTION
		% [
			what,
			TickPrograms.get_own_environment(),
			"pip downloads the libraries, which take about 450 MB."
		]
	)
	if await TickWidgets.ask(self, question, "Install"):
		_install(_setup.install.bind(_python, requirement))


func _install(work: Callable) -> void:
	_begin("Installing. You can go on working meanwhile.")
	_log.empty()
	_log.show()
	_work.show()
	var problem: String = await work.call()
	_work.hide()
	_is_busy = false
	if problem.is_empty():
		EditorInterface.get_editor_toaster().push_toast("tickbridge: the installation is done.")
	look(problem)


func _choose_command() -> void:
	TickWidgets.choose_file(self, "", _use_command)


func _use_command(path: String) -> void:
	EditorInterface.get_editor_settings().set_setting(TickPrograms.SETTING, path)
	look()
