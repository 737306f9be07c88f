extends Control
## A packet that is dropped here grows, and a click harvests it once it is ripe.

signal harvested(crop: String)

const Crops := preload("crops.gd")
const Packet := preload("packet.gd")

var crop := ""
## From 0 to 1.
var growth := 0.0
var ripe: bool:
	get:
		return growth >= 1.0


func _physics_process(delta: float) -> void:
	if crop and not ripe:
		growth = minf(growth + delta / Crops.SECONDS[crop], 1.0)
		queue_redraw()


func _draw() -> void:
	var soil := StyleBoxFlat.new()
	soil.bg_color = Color("6b4a2f")
	soil.border_color = Color("ffd54a" if ripe else "4d3420")
	soil.set_border_width_all(4)
	soil.set_corner_radius_all(14)
	draw_style_box(soil, Rect2(Vector2.ZERO, size))
	if crop:
		draw_rect(Rect2(14, size.y - 20, (size.x - 28) * growth, 6), Color("7ccf5a"))
		Crops.draw(self, crop, size / 2.0 - Vector2(0, 6), lerpf(0.4, 1.5, growth))


func _gui_input(event: InputEvent) -> void:
	var click := event as InputEventMouseButton
	if click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT and ripe:
		harvested.emit(crop)
		crop = ""
		growth = 0.0
		queue_redraw()


func _can_drop_data(_at: Vector2, data: Variant) -> bool:
	return data is Packet and crop.is_empty()


func _drop_data(_at: Vector2, data: Variant) -> void:
	var packet: Packet = data
	crop = packet.crop
	packet.queue_free()
