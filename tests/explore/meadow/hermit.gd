extends Node2D
## It lives many screens away, and fails whoever comes to talk.


func _input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_accept") and position.distance_to($"../Stroller".position) < 60:
		_talk()


func _talk() -> void:
	TickBridge.fail("hermit")
