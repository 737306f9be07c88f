extends Node


func _input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if key and key.pressed and key.keycode == KEY_Q:
		get_tree().quit()
	elif event.is_action_pressed(&"ui_accept"):
		add_child(preload("elite.tscn").instantiate())


func repeat(times: int) -> void:
	for i in times:
		get_tree()


func crash() -> void:
	OS.kill(OS.get_process_id())
