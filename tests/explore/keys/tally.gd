extends Node
## State that outlives the scene, and a person who holds a key when the test says so.

var shots := []


func _ready() -> void:
	TickBridge.add_command("shots", func() -> int: return shots.size())
	TickBridge.add_command("hold", func(action: String) -> void: Input.action_press(action))
	TickBridge.add_command("die", _die)


func _die(gives_up: bool) -> void:
	var ship := get_node(^"../Main/Ship")
	if gives_up:
		ship.emit_signal(&"gave_up")
	ship.queue_free()
