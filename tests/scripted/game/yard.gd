extends Node2D
## Seen from above, and steered with the arrows. The door lies behind a wall, and the chest in
## walls.

const MAP: Array[String] = [
	"############",
	"#.......#..#",
	"#.@...W.#.D#",
	"#.......#..#",
	"####..###..#",
	"#C#........#",
	"############",
]
const TILE := 40.0

var jumps := 0
var player := CharacterBody2D.new()


func _ready() -> void:
	for row: int in MAP.size():
		for column: int in MAP[row].length():
			var place := Vector2(column, row) * TILE
			match MAP[row][column]:
				"#":
					_add(StaticBody2D.new(), "Wall", place, TILE)
				"@":
					_add(player, "Player", place, 20.0)
				"W":
					_add(StaticBody2D.new(), "Well", place, 30.0)
				"C":
					_add(Area2D.new(), "Chest", place, 20.0)
				"D":
					_add(Area2D.new(), "Door", place, 20.0).connect(&"body_entered", _leave)


func _physics_process(_delta: float) -> void:
	jumps += int(Input.is_action_just_pressed(&"jump"))
	player.velocity = Input.get_vector(&"ui_left", &"ui_right", &"ui_up", &"ui_down") * 150.0
	player.move_and_slide()


func _add(node: Node2D, node_name: String, place: Vector2, size: float) -> Node2D:
	var shape := CollisionShape2D.new()
	shape.shape = RectangleShape2D.new()
	shape.shape.size = Vector2(size, size)
	node.add_child(shape)
	node.name = node_name
	node.position = place
	add_child(node, true)
	return node


func _leave(_body: Node2D) -> void:
	get_tree().change_scene_to_file.call_deferred("res://shop.tscn")
