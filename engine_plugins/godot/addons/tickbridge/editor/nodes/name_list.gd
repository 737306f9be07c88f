@tool
extends VBoxContainer
## A list of names that are picked from a menu, and can then be edited. Each may have a number.

signal changed

const TickWidgets := preload("../panel/widgets.gd")

var _list_choices: Callable
var _has_numbers: bool
var _rows := VBoxContainer.new()
var _add := MenuButton.new()


## [param list_choices] is one of choices.gd's functions.
func _init(title: String, list_choices: Callable, has_numbers: bool = false) -> void:
	_list_choices = list_choices
	_has_numbers = has_numbers
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	size_flags_horizontal = SIZE_EXPAND_FILL
	_add.text = title
	_add.flat = false
	_add.theme_type_variation = &"Button"
	_add.focus_mode = FOCUS_ALL
	_add.size_flags_horizontal = SIZE_SHRINK_CENTER
	_add.theme_changed.connect(func() -> void: _add.icon = TickWidgets.icon("Add"))
	_add.about_to_popup.connect(_fill_menu)
	_add.get_popup().index_pressed.connect(_pick.bind(_add.get_popup()))
	add_child(_rows)
	add_child(_add)


## The numbers by their names, in order. Rows that are still empty are left out.
func get_entries() -> Dictionary:
	var entries := {}
	for row: Node in _rows.get_children():
		var text := (row.get_child(0) as LineEdit).text.strip_edges()
		if text:
			entries[text] = (row.get_child(1) as SpinBox).value if _has_numbers else 0.0
	return entries


func set_entries(entries: Dictionary) -> void:
	if entries.keys() == get_entries().keys() and entries == get_entries():
		return  # The row that is being edited keeps its focus.
	for row: Node in _rows.get_children():
		_remove_row(row)
	for text: String in entries:
		_add_row(text, entries[text])


func _fill_menu() -> void:
	var popup := _add.get_popup()
	popup.clear(true)
	var choices: Dictionary = _list_choices.call()
	var taken := get_entries()
	for heading: String in choices:
		var menu := popup
		if heading and choices[heading]:
			menu = PopupMenu.new()
			menu.index_pressed.connect(_pick.bind(menu))
			popup.add_submenu_node_item(heading, menu)
		for text: String in choices[heading]:
			menu.add_item(text)
			menu.set_item_metadata(-1, text)
			menu.set_item_disabled(-1, text in taken)
	if popup.item_count:
		popup.add_separator()
	popup.add_item("Type a Name")
	popup.set_item_metadata(-1, "")


func _pick(index: int, menu: PopupMenu) -> void:
	var text: String = menu.get_item_metadata(index)
	var field := _add_row(text, 1.0)
	if text:
		changed.emit()
	else:
		field.grab_focus()


func _add_row(text: String, number: float) -> LineEdit:
	var row := HBoxContainer.new()
	var field := LineEdit.new()
	field.text = text
	field.tooltip_text = text
	field.size_flags_horizontal = SIZE_EXPAND_FILL
	field.text_submitted.connect(changed.emit.unbind(1))
	field.focus_exited.connect(changed.emit)
	row.add_child(field)
	if _has_numbers:
		var box := SpinBox.new()
		box.step = 0.0  # so that no stored number is rounded
		box.custom_arrow_step = 0.5
		box.min_value = -100.0
		box.allow_lesser = true
		box.allow_greater = true
		box.select_all_on_focus = true
		box.get_line_edit().add_theme_constant_override(&"minimum_character_width", 2)
		box.value = number
		box.tooltip_text = "The reward. One below 0 is a penalty."
		box.value_changed.connect(changed.emit.unbind(1))
		row.add_child(box)
	var remove := func() -> void:
		_remove_row(row)
		changed.emit()
	row.add_child(TickWidgets.button("", "Remove", remove, "Remove it."))
	_rows.add_child(row)
	return field


func _remove_row(row: Node) -> void:
	row.get_child(0).set_block_signals(true)  # Losing its focus is no edit.
	_rows.remove_child(row)
	row.queue_free()
