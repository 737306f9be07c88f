@tool
extends RefCounted
## Makes controls and dialogs that follow the editor's theme and scale.

const _SECTION := "tickbridge"


static func scaled(pixels: float) -> float:
	return pixels * EditorInterface.get_editor_scale()


static func icon(icon_name: String) -> Texture2D:
	return EditorInterface.get_editor_theme().get_icon(icon_name, &"EditorIcons")


## For "error", "warning", "success", "accent" or "font".
static func color(role: String) -> Color:
	return EditorInterface.get_editor_theme().get_color(role + "_color", &"Editor")


static func button(text: String, icon_name: String, action: Callable, tip: String = "") -> Button:
	var made := Button.new()
	made.text = text
	made.tooltip_text = tip
	made.theme_changed.connect(func() -> void: made.icon = icon(icon_name))
	made.pressed.connect(action)
	if text.is_empty():
		made.theme_type_variation = &"FlatButton"
	return made


## One that [param fills] takes the rest of its row, and is cut off there.
static func label(text: String, fills: bool = false) -> Label:
	var made := Label.new()
	made.text = text
	if fills:
		made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
		made.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
		made.mouse_filter = Control.MOUSE_FILTER_PASS
	return made


## A label that wraps, in one of the roles of [method color].
static func paragraph(role: String = "font", text: String = "") -> Label:
	var made := label(text)
	made.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	made.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	made.add_theme_color_override(&"font_color", color(role))
	return made


## Connects the two until the control leaves the tree.
static func follow(control: Control, change: Signal, refresh: Callable) -> void:
	var own := func() -> void: refresh.call()  # Godot takes two bindings of a method for the same.
	control.tree_entered.connect(func() -> void: change.connect(own))
	control.tree_exiting.connect(func() -> void: change.disconnect(own))


static func progress_bar() -> ProgressBar:
	var made := ProgressBar.new()
	made.max_value = 1.0
	made.step = 0.01
	made.show_percentage = false
	made.custom_minimum_size = Vector2(scaled(90), scaled(10))
	made.size_flags_vertical = Control.SIZE_SHRINK_CENTER
	return made


## Its value is remembered for this project.
static func minutes_box(key: String, default: float) -> SpinBox:
	var made := SpinBox.new()
	made.min_value = 0.1
	made.max_value = 1440
	made.step = 0.1
	made.custom_arrow_step = 1
	made.suffix = "min"
	made.select_all_on_focus = true
	made.tooltip_text = "How long to go on."
	made.get_line_edit().add_theme_constant_override(&"minimum_character_width", 5)
	made.value = recall(key, default)
	made.value_changed.connect(func(value: float) -> void: remember(key, value))
	return made


## Puts a row of buttons above the view, for the right half of a page.
static func fill_pane(pane: VBoxContainer, buttons: Array[Button], view: Control) -> Control:
	var row := HFlowContainer.new()
	row.add_theme_constant_override(&"h_separation", 0)
	for each: Button in buttons:
		each.theme_type_variation = &"FlatButton"
		row.add_child(each)
	pane.add_child(row)
	pane.add_child(view)
	pane.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	pane.size_flags_stretch_ratio = 1.5
	return pane


static func list() -> Tree:
	var made := Tree.new()
	made.hide_root = true
	made.select_mode = Tree.SELECT_ROW
	made.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	made.size_flags_vertical = Control.SIZE_EXPAND_FILL
	made.scroll_horizontal_enabled = false
	made.theme_type_variation = &"TreeSecondary"
	return made


## 12345 as "12,345".
static func thousands(number: float) -> String:
	var digits := str(int(number))
	for place: int in range(digits.length() - 3, int(number < 0), -3):
		digits = digits.insert(place, ",")
	return digits


## As in "1 test" and "1,200 steps".
static func counted(number: float, noun: String) -> String:
	return "%s %s%s" % [thousands(number), noun, "" if number == 1 else "s"]


## 5.0 as "5", for a command line.
static func spell(number: float) -> String:
	return String.num(number, 2).trim_suffix(".0")


static func recall(key: String, default: Variant) -> Variant:
	return EditorInterface.get_editor_settings().get_project_metadata(_SECTION, key, default)


static func remember(key: String, value: Variant) -> void:
	EditorInterface.get_editor_settings().set_project_metadata(_SECTION, key, value)


static func tell(parent: Node, text: String) -> void:
	var dialog := AcceptDialog.new()
	dialog.confirmed.connect(dialog.queue_free)
	dialog.canceled.connect(dialog.queue_free)
	_pop_up(parent, dialog, text)


## Await it for whether the person agreed.
static func ask(parent: Node, question: String, agreement: String) -> bool:
	var dialog := ConfirmationDialog.new()
	dialog.ok_button_text = agreement
	dialog.add_user_signal("answered")
	dialog.confirmed.connect(dialog.emit_signal.bind("answered", true), CONNECT_DEFERRED)
	dialog.canceled.connect(dialog.emit_signal.bind("answered", false), CONNECT_DEFERRED)
	_pop_up(parent, dialog, question)
	var agreed: bool = await Signal(dialog, &"answered")
	dialog.queue_free()
	return agreed


## With a [param suggestion] it names a new file of the project, and otherwise any that exists.
static func choose_file(
	parent: Node, pattern: String, take: Callable, suggestion: String = ""
) -> void:
	var dialog := EditorFileDialog.new()
	if pattern:
		dialog.add_filter(pattern)
	if suggestion:
		dialog.file_mode = EditorFileDialog.FILE_MODE_SAVE_FILE
		dialog.current_path = suggestion
	else:
		dialog.file_mode = EditorFileDialog.FILE_MODE_OPEN_FILE
		dialog.access = EditorFileDialog.ACCESS_FILESYSTEM
	dialog.file_selected.connect(take, CONNECT_DEFERRED)
	dialog.file_selected.connect(dialog.queue_free.unbind(1), CONNECT_DEFERRED)
	dialog.canceled.connect(dialog.queue_free)
	parent.add_child(dialog)
	dialog.popup_file_dialog()


static func _pop_up(parent: Node, dialog: AcceptDialog, text: String) -> void:
	dialog.title = "tickbridge"
	dialog.dialog_text = text
	dialog.dialog_autowrap = true
	dialog.get_label().custom_minimum_size.x = scaled(520)
	parent.add_child(dialog)
	dialog.popup_centered()
	dialog.reset_size.call_deferred()  # Only now has the text been wrapped.
