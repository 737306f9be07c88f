extends Node2D
## Each way of giving input fails a check with its own word.


class Card:
	extends ColorRect

	func _get_drag_data(_at: Vector2) -> Variant:
		return "card"


class Slot:
	extends ColorRect

	func _can_drop_data(_at: Vector2, _data: Variant) -> bool:
		return true

	func _drop_data(_at: Vector2, _data: Variant) -> void:
		TickBridge.fail("drop")


func _ready() -> void:
	_add(Card.new(), "Card", 0)
	_add(Slot.new(), "Slot", 1)
	_add(ColorRect.new(), "Tile", 2).gui_input.connect(_on_tile_input)
	_add(LineEdit.new(), "Field", 3).connect(&"text_changed", _on_text_changed)
	var area := Area2D.new()
	area.name = "Chest"
	area.position = Vector2(900, 500)
	var shape := CollisionShape2D.new()
	shape.shape = CircleShape2D.new()
	area.add_child(shape)
	area.input_event.connect(_on_chest_input)
	add_child(area)


func _unhandled_key_input(event: InputEvent) -> void:
	if event.get(&"keycode") == KEY_F7:
		TickBridge.fail("key")


func _add(control: Control, control_name: String, column: int) -> Control:
	control.name = control_name
	control.position = Vector2(20 + 120 * column, 20)
	control.size = Vector2(60, 40)
	add_child(control)
	return control


func _on_tile_input(event: InputEvent) -> void:
	if event.get(&"button_index") == MOUSE_BUTTON_RIGHT:
		TickBridge.fail("right")


func _on_text_changed(text: String) -> void:
	if text == "sesame":
		TickBridge.fail("text")


func _on_chest_input(_viewport: Node, event: InputEvent, _shape: int) -> void:
	if event.is_pressed():
		TickBridge.fail("area")
