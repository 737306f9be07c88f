extends AIController2D
## A 12×6 camera. Its top right pixel is red, and a green one moves along the bottom, one a tick.

const _SIZE := Vector2i(12, 6)

var _viewport := SubViewport.new()
var _cursor := ColorRect.new()


func _ready() -> void:
	_viewport.size = _SIZE
	_viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	add_child(_viewport)
	_paint(ColorRect.new(), Color.BLACK, Rect2(Vector2.ZERO, _SIZE))
	_paint(ColorRect.new(), Color.RED, Rect2(_SIZE.x - 1, 0, 1, 1))
	_paint(_cursor, Color.GREEN, Rect2(0, _SIZE.y - 1, 1, 1))


func _physics_process(delta: float) -> void:
	super(delta)
	_cursor.position.x = fmod(_cursor.position.x + 1, _SIZE.x)


func get_obs() -> Dictionary:
	var image := _viewport.get_texture().get_image()
	var pixels := image.get_data() if image else PackedByteArray()
	return {"camera_2d": pixels.hex_encode(), "cursor": [_cursor.position.x]}


func get_obs_space() -> Dictionary:
	return {
		"camera_2d": {"space": "box", "size": [3, _SIZE.y, _SIZE.x]},
		"cursor": {"space": "box", "size": [1]},
	}


func _paint(patch: ColorRect, color: Color, area: Rect2) -> void:
	patch.color = color
	patch.position = area.position
	patch.size = area.size
	_viewport.add_child(patch)
