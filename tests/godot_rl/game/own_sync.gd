extends Sync
## A game's own kind of Sync node.

@export var greeting := ""


func _initialize() -> void:
	print("own set-up says ", greeting)
	super()
