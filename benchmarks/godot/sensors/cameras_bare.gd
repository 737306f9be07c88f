extends "cameras_world.gd"
## Drawing and reading back alone: no window is drawn, and no pixel is converted or sent.

const Stopwatch: GDScript = preload("stopwatch.gd")

## Whether to gather the views in one atlas, and read back only that.
var shared: int = 0

var _drawn: Array[SubViewport] = []
var _read: Array[SubViewport] = []


func _ready() -> void:
	TickBridge.need_display()
	RenderingServer.render_loop_enabled = false
	get_viewport().disable_3d = true
	var window: RID = get_viewport().get_viewport_rid()
	RenderingServer.viewport_attach_to_screen(window, Rect2(), DisplayServer.INVALID_WINDOW_ID)
	if shared:
		_read.append(_add_viewport(self, Vector2i(SIDE, SIDE * count)))
		_read[0].disable_3d = true
	for index: int in count:
		# A viewport is drawn before the one that it is in.
		var view: SubViewport = _add_viewport(_read[0] if shared else self, Vector2i(SIDE, SIDE))
		var eye: RID = _cameras[index].get_camera_rid()
		RenderingServer.viewport_attach_camera(view.get_viewport_rid(), eye)
		if shared:
			var tile: TextureRect = TextureRect.new()
			tile.texture = view.get_texture()
			tile.position.y = SIDE * index
			_read[0].add_child(tile)
		else:
			_read.append(view)
	add_child(Stopwatch.new(_draw_and_read))


func _physics_process(_delta: float) -> void:
	for camera: Camera3D in _cameras:
		camera.rotate_y(0.1)


func _add_viewport(parent: Node, size: Vector2i) -> SubViewport:
	var viewport: SubViewport = SubViewport.new()
	viewport.size = size
	parent.add_child(viewport)
	_drawn.append(viewport)
	return viewport


func _draw_and_read() -> void:
	for viewport: SubViewport in _drawn:
		viewport.render_target_update_mode = SubViewport.UPDATE_ONCE
	RenderingServer.force_draw(false)
	for viewport: SubViewport in _read:
		viewport.get_texture().get_image()
