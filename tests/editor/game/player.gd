extends CharacterBody2D
## Walks to either side. Its shop has a bug.

signal arrived
signal strayed

var purse: Node


func _physics_process(_delta: float) -> void:
	position.x = clampf(position.x + 4.0 * Input.get_axis("ui_left", "ui_right"), 100.0, 220.0)
	if position.x == 220.0:
		arrived.emit()
	elif position.x == 100.0:
		strayed.emit()


func buy() -> void:
	purse.queue_free()
