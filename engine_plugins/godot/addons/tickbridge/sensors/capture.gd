@tool
extends RefCounted
## Draws viewports on demand, with the world as it is at that moment.

const TickChecks := preload("checks.gd")
const TickOverlay := preload("overlay.gd")
const INTERPOLATION_WARNING := (
	"Physics interpolation would make the sensor's frames lag, so it is turned off as the sensor"
	+ " draws. Turn it off in the project's settings."
)

static var has_display := DisplayServer.get_name() != "headless"
static var _drawn_tick := 0


## Asks for a display if there is none. If nobody watches, only sensors draw from here on.
static func claim_display() -> void:
	var bridge := TickChecks.find_bridge()
	if bridge == null:
		return
	if not has_display:
		var ask := Callable(bridge, &"need_display")
		var connected := Signal(bridge, &"hub_connected")
		ask.call()
		if not connected.is_connected(ask):
			connected.connect(ask)
		return
	var runtime: TickRuntime = bridge.get(&"_runtime")
	if runtime.is_launched() and OS.get_environment("TICKBRIDGE_SHOW").is_empty():
		RenderingServer.render_loop_enabled = false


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
	if skips_window:
		_set_window_blank(tree.root, true)
	RenderingServer.force_draw(false, _take_seconds(tree))
	if skips_window:
		_set_window_blank(tree.root, false)
	tree.call_group(TickOverlay.GROUP, &"show")
	for viewport: Viewport in viewports:
		if viewport is SubViewport:
			_restore_update_mode(viewport as SubViewport)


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
	if RenderingServer.render_loop_enabled:
		return 0.0
	return ticks * tree.root.get_physics_process_delta_time()
