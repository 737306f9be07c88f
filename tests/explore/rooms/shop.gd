extends Control
## Each control fails a check with its own words, by whatever way it is operated.

const _PRESSED := "ui_accept"  # Explore presses those of Godot's actions that a script names.
const _MOVED := "ui_down"


func _ready() -> void:
	var row := HBoxContainer.new()
	add_child(row)
	var buy := _add_button(row, "Buy")
	buy.grab_focus()
	var wipe := _add_button(row, "Wipe")
	wipe.shortcut = Shortcut.new()
	var accept := InputEventAction.new()
	accept.action = _MOVED
	wipe.shortcut.events = [accept]
	buy.focus_neighbor_bottom = wipe.get_path()
	_add_button(row, "Sell").name = "Counter"
	var quit := Button.new()
	quit.text = "Quit"
	quit.pressed.connect(get_tree().quit)
	row.add_child(quit)

	var menu := MenuButton.new()
	menu.text = "Menu"
	var choice := OptionButton.new()
	for popup: PopupMenu in [menu.get_popup(), choice.get_popup()]:
		var where := "menu" if popup == menu.get_popup() else "list"
		popup.index_pressed.connect(
			func(index: int) -> void: TickBridge.fail(where + " " + popup.get_item_text(index))
		)
	for text: String in ["Wipe", "Help"]:
		menu.get_popup().add_item(text)
		choice.add_item(text)
	row.add_child(menu)
	row.add_child(choice)


# As many games do, it says in every frame which buttons can be used.
func _process(_delta: float) -> void:
	for button: Button in get_child(0).get_children():
		button.disabled = false


func _add_button(row: Node, text: String) -> Button:
	var button := Button.new()
	button.text = text
	button.pressed.connect(func() -> void: TickBridge.fail(text))
	row.add_child(button)
	return button
