extends Area2D
## Counts every way in which a game hears of input.

signal fired(count: int, at: Vector2)
signal gave_up

var _counts := PackedFloat32Array([0, 0, 0, 0, 0, 0])
var _started := false


func _ready() -> void:
	TickBridge.add_command("counts", func() -> Array: return Array(_counts))
	TickBridge.add_command("started", func() -> bool: return _started)


func _physics_process(_delta: float) -> void:
	position.x += Input.get_axis("ui_left", "ui_right")
	_counts[0] += float(Input.is_action_pressed(&"fire"))
	_counts[1] += float(Input.is_action_just_pressed(&"fire") and Input.is_action_pressed(&"fire"))
	_counts[2] += float(Input.is_action_just_released(&"fire"))
	if Input.is_action_just_pressed(&"give_up"):
		gave_up.emit(position)  # which it does not declare


func _process(_delta: float) -> void:
	_counts[3] += float(Input.is_action_just_pressed(&"fire"))


func _unhandled_input(event: InputEvent) -> void:
	_counts[5] += float(event.is_action_released(&"fire"))
	if event.is_action_pressed(&"fire"):
		_counts[4] += 1
		var shots: Array = get_node(^"/root/Tally").get(&"shots")
		shots.append(position)
		fired.emit(shots.size(), position)


func _on_start_pressed() -> void:
	_started = true
	(get_node(^"../Begin") as Button).hide()
