extends Control
## A card game: three fights, with a shop between them. It has five planted bugs.

const Card := preload("card.gd")
const _COSTS := {"Strike": 1, "Guard": 1, "Fireball": 2}

var deck: Array[String] = ["Strike", "Strike", "Guard"]
var health := 30
var gold := 0
var energy := 0
var block := 0
var fights := 0
var enemy_health := 0

var _enemy: ColorRect
var _status: Label


func _ready() -> void:
	_add_button("New game", 0, _begin_fight)


func _begin_fight() -> void:
	fights += 1
	enemy_health = 12 + 12 * fights
	_begin_turn()


func _begin_turn() -> void:
	_clear()
	energy = 3
	block = 0
	_enemy = _add_box(ColorRect.new(), "Enemy", Vector2(660, 90), Color.DARK_RED)
	for index: int in deck.size():
		var place := Vector2(200 + 110 * index, 380)
		var card: Card = _add_box(Card.new(), deck[index], place, Color.DARK_SLATE_BLUE)
		card.dropped.connect(_play.bind(card, deck[index]))
		card.examined.connect(_examine.bind(deck[index]))
	_add_button("End turn", 0, _end_turn)
	_show_status()


func _examine(title: String) -> void:
	if title == "Guard":
		push_error("Planted: Guard has no description.")


func _play(at: Vector2, card: Card, title: String) -> void:
	if not _enemy.get_rect().has_point(at) or energy < _COSTS[title]:
		return
	energy -= _COSTS[title]
	card.queue_free()
	if title == "Guard":
		block += 4
	elif title == "Strike":
		enemy_health -= 6
	else:
		enemy_health -= 16
		push_error("Planted: Fireball has no effect to show.")
	_show_status()
	if enemy_health <= 0:
		_win()


func _end_turn() -> void:
	health -= 6 - block
	if health > 0:
		_begin_turn()
		return
	push_error("Planted: a defeat has no screen.")
	get_tree().reload_current_scene()


func _win() -> void:
	gold += 10
	_clear()
	if fights == 3:
		push_error("Planted: the last victory has no ending.")
		_add_button("Play again", 0, get_tree().reload_current_scene)
		return
	_add_button("Next fight", 0, _begin_fight)
	_add_button("Buy Fireball", 1, _buy.bind("Fireball", 10))
	_add_button("Buy a potion", 2, _buy.bind("Potion", 20))


func _buy(item: String, price: int) -> void:
	if gold < price:
		return
	gold -= price
	if item == "Potion":
		health += 15
		push_error("Planted: a potion has no icon.")
	else:
		deck.append(item)


func _show_status() -> void:
	_status.text = "Health %d   Energy %d   Enemy %d" % [health, energy, enemy_health]


func _clear() -> void:
	for child: Node in get_children():
		remove_child(child)
		child.queue_free()
	_status = Label.new()
	add_child(_status)


func _add_box(box: ColorRect, title: String, place: Vector2, color: Color) -> ColorRect:
	box.name = title
	box.position = place
	box.size = Vector2(100, 140)
	box.color = color
	var label := Label.new()
	label.text = title
	box.add_child(label)
	add_child(box, true)
	return box


func _add_button(title: String, row: int, action: Callable) -> void:
	var button := Button.new()
	button.text = title
	button.position = Vector2(30, 200 + 50 * row)
	button.pressed.connect(action)
	add_child(button, true)
