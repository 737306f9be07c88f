extends Sync
## Does not start by itself.


func _ready() -> void:
	pass
