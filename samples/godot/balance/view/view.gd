class_name BalanceView
extends Node3D
## The light, the camera, the score and the looks of each station. It never changes the game.

const BOARD_LOOK: PackedScene = preload("res://view/board_look.tscn")
const BALL_LOOK: PackedScene = preload("res://view/ball_look.tscn")
const STAND_LOOK: PackedScene = preload("res://view/stand_look.tscn")
const FLASH_SECONDS: float = 0.6

@export var first_hue: float = 0.46
@export var last_hue: float = 0.76
@export var drop_color: Color = Color(1.0, 0.2, 0.2)

var _agents: Array[BalanceAgent] = []
var _drops: int = 0

@onready var _score: Label = $Score


func _enter_tree() -> void:
	# The game ticks 50 times a second, which few screens match.
	get_tree().physics_interpolation = true


func _process(_delta: float) -> void:
	var total: float = 0.0
	for agent: BalanceAgent in _agents:
		total += agent.score
	_score.text = "Mean score  %.1f\nBalls dropped  %d" % [total / maxi(_agents.size(), 1), _drops]


func watch(agents: Array[BalanceAgent]) -> void:
	_agents = agents
	for index: int in agents.size():
		var hue: float = lerpf(first_hue, last_hue, float(index) / agents.size())
		_dress(agents[index], Color.from_hsv(hue, 0.55, 0.68))


func _dress(agent: BalanceAgent, color: Color) -> void:
	var paint: StandardMaterial3D = StandardMaterial3D.new()
	paint.albedo_color = color
	paint.roughness = 0.7
	var look: Node3D = BOARD_LOOK.instantiate()
	(look.get_node("Top") as MeshInstance3D).material_override = paint
	agent.board.add_child(look)
	agent.board.add_sibling(STAND_LOOK.instantiate())
	agent.ball.add_child(BALL_LOOK.instantiate())
	agent.episode_began.connect(agent.ball.reset_physics_interpolation)
	agent.ball_dropped.connect(_on_ball_dropped.bind(paint, color))


func _on_ball_dropped(paint: StandardMaterial3D, color: Color) -> void:
	_drops += 1
	create_tween().tween_property(paint, "albedo_color", color, FLASH_SECONDS).from(drop_color)
