extends RefCounted
## Runs one tick a frame: unthrottled, or in real time for a game that is shown.
##
## The launcher passes --fixed-fps, with which Godot never sleeps, whatever the limits on its frame
## rate, and gives every frame the same `delta`.

# While this parameter is not 0, a shown game skips ahead.
const _HURRY_PARAMETER := "tickbridge.hurry"
const _HURRIED_FRAMES_PER_PICTURE := 32
# A game that has fallen further behind than this goes on from there, and does not catch up.
const _MAX_LAG_USEC := 100_000

var _bridge: Node
var _needs_every_frame: Callable
var _tick_usec := 1e6 / Engine.physics_ticks_per_second
var _due_usec := 0.0
var _hurries := false


func _init(bridge: Node, is_shown: bool, needs_every_frame: Callable) -> void:
	_bridge = bridge
	_needs_every_frame = needs_every_frame
	# At some rates the jitter fix turns a rounding error into a frame without a tick.
	Engine.physics_jitter_fix = 0.0
	var tick_rate := Engine.physics_ticks_per_second
	var fixed_fps := OS.get_environment("TICKBRIDGE_FIXED_FPS").to_int()
	# The launcher cannot read an encrypted pack's settings, nor know every feature tag. The time
	# scale then keeps each tick's delta what it was.
	if fixed_fps > 0 and tick_rate != fixed_fps:
		Engine.physics_ticks_per_second = fixed_fps
		Engine.time_scale *= float(fixed_fps) / tick_rate
	if is_shown:
		# Or a game with more ticks a second than the monitor has frames would be slow.
		DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
		(Engine.get_main_loop() as SceneTree).process_frame.connect(_keep_time)


func _keep_time() -> void:
	var hurried := _hurries
	_hurries = _bridge.call(&"get_parameter", _HURRY_PARAMETER) != 0.0
	if _hurries or hurried:
		var is_due := Engine.get_process_frames() % _HURRIED_FRAMES_PER_PICTURE == 0
		RenderingServer.render_loop_enabled = not _hurries or is_due or _needs_every_frame.call()
	var now := Time.get_ticks_usec()
	_due_usec += _tick_usec
	if _hurries or now - _due_usec > _MAX_LAG_USEC:
		_due_usec = now
	OS.delay_usec(maxi(roundi(_due_usec - now), 0))
