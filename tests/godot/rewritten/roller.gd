extends Node
## Takes its seeds in the way that even an export can follow.

var _generator := RandomNumberGenerator.new()


func _ready() -> void:
	_generator.randomize()
	randomize()
	TickBridge.add_command(
		"after_ready", func() -> String: return str([_generator.randi(), randi()])
	)
