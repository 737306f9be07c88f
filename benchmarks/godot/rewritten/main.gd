extends Node
## A small game. Its player reads the clock, the mouse and the mouse's mode in every tick, and each
## of its enemies has a generator, and reads the clock when it is about to turn.

const ENEMIES := 20
const TURN_TICKS := 30


class Player:
	extends CharacterBody2D

	var shots := 0
	var _shot_at_msec := 0

	func _physics_process(_delta: float) -> void:
		look_at(get_global_mouse_position())
		velocity = transform.x * (60.0 if Input.mouse_mode == Input.MOUSE_MODE_VISIBLE else 0.0)
		move_and_slide()
		if Time.get_ticks_msec() > _shot_at_msec + 250:
			_shot_at_msec = Time.get_ticks_msec()
			shots += 1


class Enemy:
	extends CharacterBody2D

	var turned_at_msec := 0
	var _generator := RandomNumberGenerator.new()

	func _physics_process(_delta: float) -> void:
		if Engine.get_physics_frames() % TURN_TICKS == 0:
			turned_at_msec = Time.get_ticks_msec()
			velocity = Vector2.from_angle(_generator.randf() * TAU) * 20.0
		move_and_slide()


func _ready() -> void:
	for index: int in ENEMIES + 1:
		var body: CharacterBody2D = Enemy.new() if index else Player.new()
		var shape := CollisionShape2D.new()
		shape.shape = CircleShape2D.new()
		body.position.x = 1000.0 * index  # so far apart that chance changes no work
		body.add_child(shape)
		add_child(body)
	var agent := TickAgent.new()
	agent.discrete_branches = [2]
	agent.decision_period = 10
	add_child(agent)
