extends Node2D
## A game whose tick is one script's loop over many areas, which is hard on coverage's probes.

const COUNT := 500
const FIELD := Rect2(0, 0, 2000, 2000)

var _velocities := {}


func _ready() -> void:
	var circle := CircleShape2D.new()
	for i in COUNT:
		var bullet := Area2D.new()
		var outline := CollisionShape2D.new()
		outline.shape = circle
		bullet.add_child(outline)
		bullet.collision_mask = 0
		bullet.position = FIELD.size * Vector2(randf(), randf())
		_velocities[bullet] = Vector2.from_angle(randf() * TAU) * 100.0
		add_child(bullet)


func _physics_process(delta: float) -> void:
	for bullet: Area2D in _velocities:
		var velocity: Vector2 = _velocities[bullet]
		if not FIELD.has_point(bullet.position + velocity * delta):
			velocity = -velocity
			_velocities[bullet] = velocity
		bullet.position += velocity * delta
