extends Node2D
## A corridor with a goal at its far end. Each argument adds something to it.

static var _starts := 0

var _arguments := OS.get_cmdline_user_args()
var _player := CharacterBody2D.new()


func _ready() -> void:
	process_mode = Node.PROCESS_MODE_ALWAYS
	_player.process_mode = Node.PROCESS_MODE_PAUSABLE
	_place(_player, "Player", 0)
	_place(Area2D.new(), "Goal", 900)
	if "memory" in _arguments:
		_check_for_traces()
	if "quit" in _arguments:
		get_tree().create_timer(0.3).timeout.connect(get_tree().quit)
	for index: int in 2100 if "heap" in _arguments else 0:
		_place(Marker2D.new(), "Coin%d" % index, 60 if index else -500)


func _physics_process(_delta: float) -> void:
	if not get_tree().paused:
		var x := _player.position.x + 4 * Input.get_axis(&"left", &"right")
		_player.position.x = clampf(x, -100, 1000)
	if "bomb" in _arguments and Input.is_action_just_pressed(&"bombe"):
		TickBridge.fail("The bomb went off.")


func _input(event: InputEvent) -> void:
	if "bomb" in _arguments and event.is_action_pressed(&"bombe"):
		TickBridge.fail("The bomb went off.")
	if "keys" not in _arguments:
		return
	if event.is_action_pressed(&"beenden"):
		get_tree().quit()
	elif event.is_action_pressed(&"anhalten"):
		get_tree().paused = not get_tree().paused
	elif event.is_action_pressed(&"von_vorn"):
		get_tree().reload_current_scene.call_deferred()
	elif event.is_action_pressed(&"zum_anfang"):
		_player.position.x = 0


func _check_for_traces() -> void:
	var holders: Array[Object] = [get_node(^"/root/Purse").get(&"contents"), Engine]
	var has_mark := holders.any(func(holder: Object) -> bool: return holder.has_meta(&"played"))
	if _starts > 0 or has_mark or FileAccess.file_exists("user://played"):
		TickBridge.fail("An earlier attempt has left a trace.")
	_starts += 1
	for holder: Object in holders:
		holder.set_meta(&"played", true)
	FileAccess.open("user://played", FileAccess.WRITE).close()


func _place(node: Node2D, node_name: String, x: float) -> void:
	node.name = node_name
	node.position.x = x
	if node is CollisionObject2D:
		var shape := CollisionShape2D.new()
		shape.shape = CircleShape2D.new()
		node.add_child(shape)
	add_child(node)
