extends Node
## Plays the scene that the command line names.


func _init() -> void:
	var arguments := OS.get_cmdline_user_args()
	var scene: PackedScene = load("res://scenes/%s.tscn" % (arguments[0] if arguments else "teams"))
	add_child(scene.instantiate())
