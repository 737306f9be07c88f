class_name Sync
extends Node
## A stand-in for the Sync node of Godot RL Agents, with the names that games and the driver rely
## on. It prints what it does, and opens no socket: its trainer never answers.

@export var control_mode := 1
@export var action_repeat := 8
@export var speed_up := 1.0
@export var onnx_model_path := ""

var connected := false


func _ready() -> void:
	await get_parent().ready
	_initialize()


func _physics_process(_delta: float) -> void:
	if Engine.get_physics_frames() % action_repeat == 0:
		get_tree().call_group(&"AGENT", &"set_done_false")


func connect_to_server() -> bool:
	print("Sync dials its trainer")
	return false


func _initialize() -> void:
	Engine.time_scale = _get_speedup()
	Engine.physics_ticks_per_second = roundi(60 * Engine.time_scale)
	get_tree().call_group(&"AGENT", &"set_heuristic", "human")
	connected = connect_to_server()
	if connected:
		get_tree().call_group(&"AGENT", &"set_heuristic", "model")
		_handshake()
		_send_env_info()
	_set_seed()


func _get_speedup() -> float:
	return speed_up


func _handshake() -> void:
	print("Sync greets its trainer")


func _send_env_info() -> void:
	print("Sync describes the game")


func _set_seed() -> void:
	seed(1)
