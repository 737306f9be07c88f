extends Node

var first_random := randi() % 100000
var first_parameter := TickBridge.get_parameter("level", -1.0)


func _ready() -> void:
	Stage.build(self)
