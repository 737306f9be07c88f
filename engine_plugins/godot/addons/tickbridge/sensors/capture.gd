@tool
extends RefCounted
## Draws viewports on demand, with the world as it is at that moment.

const TickChecks := preload("checks.gd")
const TickOverlay := preload("overlay.gd")
const INTERPOLATION_WARNING := (
	"Physics interpolation would make the sensor's frames lag, so it is turned off as the sensor"
	+ " draws. Turn it off in the project's settings."
)
const _UNSEEN_WINDOW_SIZE := Vector2i(8, 8)

static var has_display := DisplayServer.get_name() != "headless"
static var _drawn_tick := 0
static var _is_unseen := false


## Asks for a display if there is none. If nobody watches, only sensors draw from here on.
static func claim_display() -> void:
	var bridge := TickChecks.find_bridge()
	if bridge == null:
		return
	var ask := Callable(bridge, &"need_display")
	ask.call()
	if not has_display:
		var connected := Signal(bridge, &"hub_connected")
		if not connected.is_connected(ask):
			connected.connect(ask)
		return
	var launched: Object = bridge.get(&"_launched")
	if launched:
		launched.call(&"draw_on_demand")
		_is_unseen = not launched.get(&"is_shown")


## Draws all of [param viewports] in one pass, for [param sensor] and its fellows.
static func draw(sensor: Node, viewports: Array[Viewport]) -> void:
	if viewports.is_empty() or not has_display:
		return
	var tree := Engine.get_main_loop() as SceneTree
	_stop_interpolating(sensor)
	# Godot tells the renderer of moved nodes only before and after a tick's scripts. That is too
	# late for an episode's last observation, and for what a command has moved.
	tree.root.propagate_call(&"force_update_transform", [], true)
	for viewport: Viewport in viewports:
		if viewport is SubViewport:
			var rid := viewport.get_viewport_rid()
			RenderingServer.viewport_set_update_mode(rid, RenderingServer.VIEWPORT_UPDATE_ONCE)
	var skips_window := tree.root not in viewports
	tree.call_group(TickOverlay.GROUP, &"hide")
	if _is_unseen:
		_resize_picture(tree.root, skips_window)
	if skips_window:
		_set_window_blank(tree.root, true)
	RenderingServer.force_draw(false, _take_seconds(tree))
	if skips_window:
		_set_window_blank(tree.root, false)
	tree.call_group(TickOverlay.GROUP, &"show")
	for viewport: Viewport in viewports:
		if viewport is SubViewport:
			_restore_update_mode(viewport as SubViewport)


# Even a blank window is cleared and copied to the screen for each picture, which takes long in
# software. Only the renderer hears of the small size, so the game's screen keeps its own.
static func _resize_picture(window: Window, is_small: bool) -> void:
	var pixels := window.get_visible_rect().size
	if window.content_scale_mode != Window.CONTENT_SCALE_MODE_VIEWPORT:
		pixels *= window.get_final_transform().get_scale()
	var size := _UNSEEN_WINDOW_SIZE if is_small else Vector2i(pixels.round())
	var rid := window.get_viewport_rid()
	RenderingServer.viewport_set_size(rid, size.x, size.y)
	RenderingServer.viewport_attach_to_screen(rid, Rect2(), DisplayServer.INVALID_WINDOW_ID)
	RenderingServer.viewport_set_update_mode(rid, RenderingServer.VIEWPORT_UPDATE_ALWAYS)


static func _stop_interpolating(sensor: Node) -> void:
	var tree := Engine.get_main_loop() as SceneTree
	if tree.physics_interpolation:
		tree.physics_interpolation = false
		# The renderer still holds their interpolated places.
		for type: String in ["VisualInstance3D", "Camera3D"]:
			for node: Node in tree.root.find_children("*", type, true, false):
				node.notification(Node3D.NOTIFICATION_TRANSFORM_CHANGED)
		TickChecks.report_warning(sensor, INTERPOLATION_WARNING)


# The server turns ONCE into DISABLED as it draws, so any other mode is put back.
static func _restore_update_mode(viewport: SubViewport) -> void:
	var mode := viewport.render_target_update_mode
	if mode > SubViewport.UPDATE_ONCE:
		viewport.render_target_update_mode = mode


# The window's viewport must stay active, or those inside it are not drawn.
static func _set_window_blank(window: Window, is_blank: bool) -> void:
	var rid := window.get_viewport_rid()
	RenderingServer.viewport_set_disable_2d(rid, is_blank)
	RenderingServer.viewport_set_disable_3d(rid, is_blank or window.disable_3d)


# How far shaders' TIME and particles go on. While frames are drawn anyway, those move them.
static func _take_seconds(tree: SceneTree) -> float:
	var ticks := Engine.get_physics_frames() - _drawn_tick
	_drawn_tick += ticks
	if not _is_unseen:
		return 0.0
	return ticks * tree.root.get_physics_process_delta_time()
