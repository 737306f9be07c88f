extends Node2D
## Only one of three buttons hurts the dragon, and the others heal it. No new code marks the way.
## With "hidden", its health is in no variable, and the game names it instead.

const _FULL := 7

var health := _FULL

var _is_hidden := "hidden" in OS.get_cmdline_user_args()


func _ready() -> void:
	for index: int in 3:
		var button := Button.new()
		button.text = "Spell %s" % "ABC"[index]
		button.position = Vector2(20 + 120 * index, 20)
		button.pressed.connect(_cast.bind(index))
		add_child(button)


func _cast(spell: int) -> void:
	var left: int = get_meta(&"health", _FULL)
	left = [left - 1, _FULL, _FULL][(spell + left * left) % 3]
	set_meta(&"health", left)
	if _is_hidden:
		TickBridge.push_value("dragon", left)
	else:
		health = left
	if left == 0:
		TickBridge.fail("The dragon is dead.")
