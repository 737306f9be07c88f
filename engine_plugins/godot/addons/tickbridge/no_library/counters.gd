@tool
extends RefCounted
## Stands in for TickCounters. Nothing is counted, as no hub can launch the game.


static func hit(_counter: int) -> void:
	pass


static func hit_true(_counter: int) -> bool:
	return true


static func hit_false(_counter: int) -> bool:
	return false
