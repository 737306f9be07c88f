extends Node
## Outlives every reset.

var generator := RandomNumberGenerator.new()
var fixed := RandomNumberGenerator.new()


func _init() -> void:
	fixed.seed = 7
