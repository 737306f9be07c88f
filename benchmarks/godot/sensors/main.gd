extends Node
## Runs one of the scripts beside it. Arguments: its name, then PROPERTY=NUMBER for its variables.


func _ready() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var script: GDScript = load("res://%s.gd" % arguments[0])
	var scene: Node = script.new()
	for argument: String in arguments.slice(1):
		scene.set(argument.get_slice("=", 0), argument.get_slice("=", 1).to_int())
	add_child(scene)
