extends Node2D
## Asks for the mouse under a camera, a canvas layer, a shrunk SubViewport and an embedded window.

const Mouse := preload("res://addons/tickbridge/launched/mouse.gd")

var _items: Array[Node2D] = []


func _ready() -> void:
	var camera := Camera2D.new()
	camera.zoom = Vector2(2, 2)
	var layer := CanvasLayer.new()
	layer.offset = Vector2(30, 10)
	var frame := SubViewportContainer.new()
	frame.stretch = true
	frame.stretch_shrink = 2
	frame.position = Vector2(20, 20)
	frame.size = Vector2(200, 200)
	var inset := SubViewport.new()
	frame.add_child(inset)
	layer.add_child(frame)
	var window := Window.new()
	window.position = Vector2i(250, 150)
	for node: Node in [camera, layer, window]:
		add_child(node)
	for parent: Node in [self, layer, inset, window]:
		var item := Node2D.new()
		item.position = Vector2(7, 9)
		item.rotation = 1.0
		parent.add_child(item)
		_items.append(item)
	TickBridge.add_command("point", _point)
	TickBridge.add_command(
		"resting", func() -> String: return str(_round(get_local_mouse_position()))
	)


func _point(x: float, y: float) -> String:
	var motion := InputEventMouseMotion.new()
	motion.position = Vector2(x, y)
	motion.global_position = motion.position
	Mouse.position = motion.position
	Input.parse_input_event(motion)
	Input.flush_buffered_events()
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	var seen := []
	var godots := []
	for index: int in _items.size():
		var item := _items[index]
		var local := _item(index).get_local_mouse_position()
		seen += [item.get_global_mouse_position(), local, item.get_viewport().get_mouse_position()]
		godots.append(item.get_global_mouse_position())  # tickbridge: ignore
		godots.append(item.get_local_mouse_position())  # tickbridge: ignore
		godots.append(item.get_viewport().get_mouse_position())  # tickbridge: ignore
	var inset := _items[2].get_viewport()
	inset.warp_mouse(Vector2(12, 14))
	var warped := [_round(inset.get_mouse_position())]
	Input.warp_mouse(Vector2(64, 48))
	warped.append(_round(get_viewport().get_mouse_position()))
	var modes := [Input.mouse_mode, Input.get_mouse_mode(), DisplayServer.mouse_get_mode()]
	return JSON.stringify(
		{"seen": seen.map(_round), "godots": godots.map(_round), "modes": modes, "warped": warped}
	)


func _item(index: int) -> Node2D:
	return _items[index]


func _round(point: Vector2) -> Array:
	return [roundi(point.x * 10), roundi(point.y * 10)]
