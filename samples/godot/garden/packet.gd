extends Control
## A packet of seeds, which is dragged from the bag to a bed.

const Crops := preload("crops.gd")

@export var crop := "Carrot"


func _draw() -> void:
	draw_rect(Rect2(Vector2.ZERO, size), Color("f4e9cd"))
	draw_rect(Rect2(0, 0, size.x, 9), Color("cdb98a"))
	Crops.draw(self, crop, size / 2.0 + Vector2(0, 5), 0.65)


func _get_drag_data(_at: Vector2) -> Variant:
	set_drag_preview(duplicate())
	return self
