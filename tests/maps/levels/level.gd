extends Node2D
## A floor of one color. N goes on to the cave, and X fails.

@export var color := Color.WHITE


func _draw() -> void:
	draw_rect(Rect2(0.0, 200.0, 640.0, 160.0), color)


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if key.pressed and key.keycode == KEY_N:
		get_tree().change_scene_to_file("res://cave.tscn")
	elif key.pressed and key.keycode == KEY_X:
		color = Color.RED
		queue_redraw()
		push_error("The <floor> broke.")
