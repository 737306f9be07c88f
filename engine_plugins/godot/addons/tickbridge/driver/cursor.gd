extends RefCounted
## Shows a person who watches where the driver's pointer is. It adds no node to the game.

const TickMouse := preload("../launched/mouse.gd")
const _RADIUS := 7.0  # pixels
const _TOP_LAYER := 0x7FFFFFFF

var _root := (Engine.get_main_loop() as SceneTree).root
var _canvas := RenderingServer.canvas_create()
var _item := RenderingServer.canvas_item_create()


func _init() -> void:
	RenderingServer.viewport_attach_canvas(_root.get_viewport_rid(), _canvas)
	RenderingServer.viewport_set_canvas_stacking(_root.get_viewport_rid(), _canvas, _TOP_LAYER, 0)
	RenderingServer.canvas_item_set_parent(_item, _canvas)
	(Engine.get_main_loop() as SceneTree).process_frame.connect(_draw)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		RenderingServer.free_rid(_item)
		RenderingServer.free_rid(_canvas)


## It comes back with the next frame.
func clear() -> void:
	RenderingServer.canvas_item_clear(_item)


func _draw() -> void:
	clear()
	if TickMouse.mode != Input.MOUSE_MODE_CAPTURED:
		var fill := Color.ORANGE_RED if Input.get_mouse_button_mask() else Color.WHITE
		RenderingServer.canvas_item_set_transform(
			_item, _root.get_final_transform().affine_inverse()
		)
		RenderingServer.canvas_item_add_circle(_item, TickMouse.position, _RADIUS, Color.BLACK)
		RenderingServer.canvas_item_add_circle(_item, TickMouse.position, _RADIUS - 2.0, fill)
