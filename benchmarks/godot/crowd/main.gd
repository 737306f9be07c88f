extends Node2D
## Bots with rays wander among walls. Prints each frame's microseconds as JSON, and quits.
##
## Its arguments are the policy's path, the agents, their period, their offset and the frames.

const SIDE: float = 2000.0
const WALLS: int = 200

var _frames := PackedInt64Array()
var _wanted: int = 0
var _last: int = 0


class Wanderer:
	extends TickAgent

	func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
		var body := get_parent() as Node2D
		body.position += Vector2(continuous[0], continuous[1]).limit_length()


func _ready() -> void:
	var args := OS.get_cmdline_user_args()
	seed(1)
	_wanted = args[4].to_int()
	var circle := CircleShape2D.new()
	circle.radius = 20.0
	for index: int in WALLS:
		var wall := StaticBody2D.new()
		wall.add_to_group(["food", "wall"][index % 2])
		wall.add_child(CollisionShape2D.new())
		(wall.get_child(0) as CollisionShape2D).shape = circle
		_place(wall)
	var policy: TickPolicy = load(args[0])
	for index: int in args[1].to_int():
		var agent := Wanderer.new()
		agent.continuous_actions = 2
		agent.decision_period = args[2].to_int()
		agent.decision_offset = args[3].to_int()
		agent.policy = policy
		var rays := TickRaySensor2D.new()
		rays.name = "vector"
		rays.ray_count = 16
		rays.detectable_groups = ["food", "wall"]
		agent.add_child(rays)
		var body := Node2D.new()
		body.add_child(agent)
		_place(body)
	_last = Time.get_ticks_usec()


func _process(_delta: float) -> void:
	var now := Time.get_ticks_usec()
	_frames.append(now - _last)
	_last = now
	if _frames.size() == _wanted:
		print(JSON.stringify(_frames))
		get_tree().quit()


func _place(node: Node2D) -> void:
	node.position = Vector2(randf(), randf()) * SIDE
	add_child(node)
