extends Control
## Buy seeds, plant them and sell the harvest, until there is enough gold to win.

const Crops := preload("crops.gd")
const PACKET := preload("packet.tscn")
const GOAL := 40

var gold := 10:
	set(value):
		gold = value
		_show_gold()


func _ready() -> void:
	for button: Button in $Shop.get_children():
		button.text = "%s: %d gold" % [button.name, Crops.PRICES[button.name]]
		button.pressed.connect(_buy.bind(button.name))
	for bed: Node in $Beds.get_children():
		bed.connect(&"harvested", _sell)
	$Won/Again.pressed.connect(get_tree().reload_current_scene)
	_show_gold()


func _buy(crop: String) -> void:
	gold -= Crops.PRICES[crop]
	var packet := PACKET.instantiate()
	packet.set(&"crop", crop)
	$Bag.add_child(packet, true)


func _sell(crop: String) -> void:
	gold += Crops.YIELDS[crop]


func _show_gold() -> void:
	$Gold.text = "Gold: %d" % gold
	$Won.visible = gold >= GOAL
	for button: Button in $Shop.get_children():
		button.disabled = gold < Crops.PRICES[button.name]
