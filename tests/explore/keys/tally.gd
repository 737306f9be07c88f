extends Node
## State that outlives the scene, and a person who holds a key when the test says so.

var shots := []
var _offers_retry := false


func _ready() -> void:
	TickBridge.add_command("shots", func() -> int: return shots.size())
	TickBridge.add_command("hold", func(action: String) -> void: Input.action_press(action))
	TickBridge.add_command("die", _die)
	TickBridge.add_command("die_and_retry", _die_and_retry)


func _unhandled_input(event: InputEvent) -> void:
	if _offers_retry and event.is_action_pressed(&"fire"):
		_offers_retry = false
		get_tree().reload_current_scene()


func _die_and_retry() -> void:
	_offers_retry = true
	_die(false)


func _die(gives_up: bool) -> void:
	var ship := get_node(^"../Main/Ship")
	if gives_up:
		ship.emit_signal(&"gave_up")
	ship.queue_free()
