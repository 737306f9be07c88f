extends Node
## Starts its Sync by hand, once its controller has what it needs.

const Pawn := preload("controllers/pawn.gd")


func _ready() -> void:
	var pawn := Pawn.new()
	add_child(pawn)
	var sync: Node = preload("idle_sync.gd").new()
	add_child(sync)
	await get_tree().create_timer(0.5).timeout
	pawn.level = 7
	sync.call(&"_initialize")
