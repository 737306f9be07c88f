extends Node2D
## It strolls by the arrow keys.


func _physics_process(_delta: float) -> void:
	position += 10.0 * Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
