extends Node2D
## Round and square bodies of two groups, scattered alike on every run.

const GROUPS: PackedStringArray = ["food", "wall"]

var _random: RandomNumberGenerator = RandomNumberGenerator.new()


func _init() -> void:
	_random.seed = 1


func _choose_place(area: Rect2) -> Vector2:
	return area.position + area.size * Vector2(_random.randf(), _random.randf())


func _scatter(count: int, area: Rect2, radius: float) -> void:
	var circle: CircleShape2D = CircleShape2D.new()
	circle.radius = radius
	var square: RectangleShape2D = RectangleShape2D.new()
	square.size = Vector2.ONE * radius * 2.0
	for index: int in count:
		var collider: CollisionShape2D = CollisionShape2D.new()
		collider.shape = [circle, square][index % 2]
		var body: StaticBody2D = StaticBody2D.new()
		body.position = _choose_place(area)
		body.add_to_group(GROUPS[index % 2])
		body.add_child(collider)
		add_child(body)
