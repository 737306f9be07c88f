extends Node2D
## A yard seen from above, whose player reads keys that belong to no action. A key opens its door.
##
## Its mat holds the player for good: with "glue" in silence, and with "talk" to say something.

var _arguments := OS.get_cmdline_user_args()
var _player := CharacterBody2D.new()
var _is_held := false


func _ready() -> void:
	for side: int in 2:
		_add(StaticBody2D.new(), "Wall", Vector2(300, 300 * side), Vector2(620, 20))
		_add(StaticBody2D.new(), "Wall", Vector2(600 * side, 150), Vector2(20, 320))
	var door := _add(StaticBody2D.new(), "Door", Vector2(400, 150), Vector2(20, 300))
	_add(_player, "Player", Vector2(200, 150), Vector2(20, 20))
	_player.motion_mode = CharacterBody2D.MOTION_MODE_FLOATING
	_add_area("Key", Vector2(40, 40), door.set.bind(&"position", Vector2(600, 150)))
	_add_area("Mat", Vector2(40, 260), _on_mat)
	_add_area("Goal", Vector2(540, 60), func() -> void: pass)


func _physics_process(_delta: float) -> void:
	var wish := Vector2(_axis(KEY_A, KEY_D), _axis(KEY_W, KEY_S))
	_player.velocity = Vector2.ZERO if _is_held else 200.0 * wish.normalized()
	_player.move_and_slide()


func _on_mat() -> void:
	_is_held = "glue" in _arguments or "talk" in _arguments
	if "talk" in _arguments:
		var label := Label.new()
		label.text = "Ende"
		add_child(label)
	if "crash" in _arguments:
		OS.kill(OS.get_process_id())


func _axis(less: Key, more: Key) -> float:
	return float(Input.is_physical_key_pressed(more)) - float(Input.is_physical_key_pressed(less))


func _add_area(area_name: String, place: Vector2, on_touch: Callable) -> void:
	var area := _add(Area2D.new(), area_name, place, Vector2(30, 30))
	var on_entered := func(body: Node) -> void:
		if body == _player:
			on_touch.call()
	area.connect(&"body_entered", on_entered)


func _add(node: CollisionObject2D, node_name: String, place: Vector2, size: Vector2) -> Node:
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	shape.shape.size = size
	node.name = node_name
	node.position = place
	node.add_child(shape)
	add_child(node, true)
	return node
