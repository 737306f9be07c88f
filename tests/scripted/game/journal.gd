extends Node
## With the parameter `journal`, prints the ticks, the input, and what the pointer meets.

var _tick := 0


func _ready() -> void:
	var is_on := TickBridge.get_parameter("journal") != 0.0
	set_physics_process(is_on)
	set_process_input(is_on)
	if is_on:
		get_tree().node_added.connect(_watch)


func _physics_process(_delta: float) -> void:
	_tick += 1
	print("tick ", _tick)


func _input(event: InputEvent) -> void:
	_note([event, event.get(&"unicode"), get_viewport().get_mouse_position()])


func _watch(node: Node) -> void:
	if node is Area2D:
		node.mouse_entered.connect(_note.bind(["entered", node.name]))
		node.mouse_exited.connect(_note.bind(["left", node.name]))
	elif node is BaseButton:
		node.pressed.connect(_note.bind(["pressed", node.name]))


func _note(what: Array) -> void:
	print("journal ", _tick, " ", what)
