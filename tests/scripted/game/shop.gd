extends Control
## A screen with one of each kind of Control.

signal sold(item: String, price: int)

var gold := 50:
	set(value):
		gold = value
		$Gold.text = "Gold: %d" % gold
var pressed := []
var stats := Stats.new()
var spot := Vector2(0.1, 2)
var sizes: Array[int] = []
var friend: Node
var breaks_in := -1


class Stats:
	var health := 5
	var bag := {"keys": [1, 2]}

	func heal(amount: int) -> int:
		health += amount
		return health


class Card:
	extends ColorRect

	func _get_drag_data(_at: Vector2) -> Variant:
		return name


class Slot:
	extends ColorRect

	var dropped := ""

	func _can_drop_data(_at: Vector2, _data: Variant) -> bool:
		return true

	func _drop_data(_at: Vector2, data: Variant) -> void:
		dropped = data


func _ready() -> void:
	add_child(preload("ear.gd").new())
	_add(Label.new(), "Gold", Vector2(10, 5)).text = "Gold: 50"
	_add(Label.new(), "Hint", Vector2(110, 5)).text = "Buy a card"
	_button("Buy", Vector2(10, 40)).pressed.connect(_buy)
	_button("Locked", Vector2(110, 40)).disabled = true
	_button("Secret", Vector2(210, 40)).hide()
	_button("Under", Vector2(310, 40))
	_add(ColorRect.new(), "Shade", Vector2(300, 35), Vector2(100, 45)).color = Color(0, 0, 0, 0.5)
	_button("Half", Vector2(410, 40))
	_add(ColorRect.new(), "Flap", Vector2(405, 35), Vector2(55, 45))
	_button("Break", Vector2(510, 40)).pressed.connect(fail)
	_button("Leave", Vector2(510, 80)).pressed.connect(
		get_tree().change_scene_to_file.bind("res://flat.tscn")
	)
	_button("Quit", Vector2(510, 120)).pressed.connect(get_tree().quit)
	_add(LineEdit.new(), "NameField", Vector2(10, 90)).text = "old"
	_add(SpinBox.new(), "Amount", Vector2(110, 90))
	var level: OptionButton = _add(OptionButton.new(), "Level", Vector2(210, 90))
	var list: ItemList = _add(ItemList.new(), "List", Vector2(310, 90), Vector2(90, 60))
	var tabs: TabBar = _add(TabBar.new(), "Tabs", Vector2(310, 160), Vector2(300, 30))
	for option: String in ["Easy", "Fair", "Hard", "Mad"]:
		level.add_item(option)
		list.add_item(option)
		tabs.add_tab(option)
	var hand := _add(HBoxContainer.new(), "Hand", Vector2(10, 140))
	for card: String in ["Strike", "Block"]:
		_add(Card.new(), card, Vector2.ZERO, Vector2(40, 50), hand)
	_add(Slot.new(), "Slot", Vector2(210, 140))
	var scroll := _add(ScrollContainer.new(), "Scroll", Vector2(10, 210), Vector2(120, 70))
	var rows := _add(VBoxContainer.new(), "Rows", Vector2.ZERO, Vector2.ZERO, scroll)
	for row: int in 10:
		_button("Row%d" % row, Vector2.ZERO, rows)
	var frame := _add(SubViewportContainer.new(), "Frame", Vector2(150, 210), Vector2(200, 120))
	frame.stretch = true
	frame.stretch_shrink = 2
	frame.add_child(SubViewport.new())
	_button("Inner", Vector2(15, 25), frame.get_child(0))
	var dialog := AcceptDialog.new()
	dialog.name = "Dialog"
	dialog.confirmed.connect(func() -> void: pressed.append("OK"))
	add_child(dialog)
	position.y += TickBridge.get_parameter("moved")
	if TickBridge.get_parameter("broken"):
		fail()


func _physics_process(_delta: float) -> void:
	breaks_in -= 1
	if breaks_in == 0:
		fail()


func fail() -> void:
	var nobody: Node = null
	nobody.get_name()  # the error


func complain(text: String) -> String:
	push_error(text)
	return "went on"


func fail_soon() -> void:
	fail.call_deferred()


func crash() -> void:
	get_tree().create_timer(1.0).timeout.connect(OS.kill.bind(OS.get_process_id()))


func slide_in() -> void:
	$Buy.position.x = -400
	create_tween().tween_property($Buy, "position:x", 10, 0.5)


func pause(is_paused: bool) -> void:
	get_tree().paused = is_paused


func name_of(node: Control) -> String:
	return node.name


func _buy() -> void:
	await get_tree().create_timer(0.5).timeout
	gold -= 20
	sold.emit("card", 20)


func _button(text: String, at: Vector2, parent: Node = self) -> Button:
	var button: Button = _add(Button.new(), text, at, Vector2(80, 32), parent)
	button.text = text
	button.pressed.connect(func() -> void: pressed.append(text))
	return button


func _add(
	control: Control, called: String, at: Vector2, least := Vector2(80, 32), parent: Node = self
) -> Control:
	control.name = called
	control.position = at
	control.custom_minimum_size = least
	parent.add_child(control)
	return control
