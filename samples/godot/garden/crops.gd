extends RefCounted
## What each crop costs and earns, and how it looks.

const PRICES := {"Carrot": 3, "Pumpkin": 12}
const YIELDS := {"Carrot": 5, "Pumpkin": 25}
const SECONDS := {"Carrot": 4.0, "Pumpkin": 30.0}
const _LEAF := Color("7ccf5a")


## Draws it about 60 pixels high at a [param scale] of 1.
static func draw(canvas: CanvasItem, crop: String, middle: Vector2, scale: float) -> void:
	canvas.draw_set_transform(middle, 0.0, Vector2.ONE * scale)
	if crop == "Carrot":
		for lean: float in [-9.0, 0.0, 9.0]:
			canvas.draw_line(Vector2(0, -10), Vector2(lean, -30), _LEAF, 5.0, true)
		var root := PackedVector2Array([Vector2(-11, -10), Vector2(11, -10), Vector2(0, 30)])
		canvas.draw_colored_polygon(root, Color("f2812e"))
		canvas.draw_circle(Vector2(0, -7), 10.5, Color("f2812e"))
	else:
		canvas.draw_line(Vector2(0, -12), Vector2(5, -27), _LEAF, 6.0, true)
		for x: float in [-12.0, 12.0, 0.0]:
			canvas.draw_circle(Vector2(x, 5), 20.0, Color("d9821b" if x else "f5a52b"))
