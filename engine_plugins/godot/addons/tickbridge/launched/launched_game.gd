extends RefCounted
## Makes a game that a hub has launched play as it does for a player, and the same in every run,
## whether it is headless, drawn for cameras or shown.

# Type names here are prefixed, because a `class_name` in the game would win over them.
const TickAudit := preload("audit.gd")
const TickChance := preload("chance.gd")
const TickClock := preload("clock.gd")
const TickControls := preload("../isolation/controls.gd")
const TickFirstScene := preload("first_scene.gd")
const TickMouse := preload("mouse.gd")
const TickNotifiers := preload("notifiers.gd")
const TickOverlay := preload("overlay.gd")
const TickPace := preload("pace.gd")
const TickRandomNumbers := preload("random_numbers.gd")
const TickScreen := preload("screen.gd")
const TickSounds := preload("sounds.gd")
const TickUnrewritten := preload("unrewritten.gd")
const TickWorkers := preload("workers.gd")
const _OTHER_RENDERER := (
	"Cameras draw with the Compatibility renderer, and the project's is %s, so their pixels will"
	+ " differ from a player's. Unless that was asked for with --renderer, Vulkan is missing. With"
	+ " no GPU, install software Vulkan. On Debian or Ubuntu: apt-get install mesa-vulkan-drivers"
)

var is_shown := not OS.get_environment("TICKBRIDGE_SHOW").is_empty()

var _tree := Engine.get_main_loop() as SceneTree
var _bridge: Node
var _is_lockstep: bool
var _first_scene := TickFirstScene.new()
var _notifiers := TickNotifiers.new()
var _pace: TickPace
var _sounds: TickSounds
var _audit: TickAudit
var _random_numbers: TickRandomNumbers
var _unrewritten: TickUnrewritten
var _workers: TickWorkers
var _ended_frame := -1
var _has_checked_renderer := false


func _init(bridge: Node, is_lockstep: bool) -> void:
	_bridge = bridge
	_is_lockstep = is_lockstep
	var overlay := TickOverlay.new()
	overlay.mount(bridge)
	TickControls.watch(_tree)
	if TickWorkers.is_wanted():
		_workers = TickWorkers.new(bridge)
	if is_shown and not is_lockstep:
		return
	if is_lockstep:
		_sounds = TickSounds.new(bridge)
		_audit = TickAudit.new(bridge, overlay.notes)
		_random_numbers = TickRandomNumbers.new(bridge, _audit)
		_unrewritten = TickUnrewritten.new(bridge)
		update_navigation_in_step()
		if DisplayServer.get_name() != "headless":
			TickMouse.rest(is_shown)
	_pace = TickPace.new(bridge, is_shown, _notifiers.needs_every_frame)
	_tree.node_added.connect(_on_node_added)
	if DisplayServer.get_name() == "headless" or _delays_notifiers():
		_notifiers.take_over()


## Call it with the run's seed, and with that of each reset that has one.
func follow_seed(run_seed: int) -> void:
	if _is_lockstep:
		TickChance.follow(run_seed)
		TickClock.follow(run_seed, not _bridge.is_inside_tree())


## Call it when all autoloads exist, and the main scene does not yet.
func choose_scene() -> void:
	_first_scene.stand_in_for_main(_bridge)


## Call it as the bridge enters the tree, which is before the main scene does.
func enter_tree() -> void:
	_first_scene.restore_main()
	if _is_lockstep or not is_shown:
		TickScreen.give_project_size(_bridge, is_shown)


## Warns once if sensors' pictures will not be the ones that a player's machine draws.
func check_renderer() -> void:
	var own: String = ProjectSettings.get_setting_with_override(
		"rendering/renderer/rendering_method"
	)
	var is_compatibility := RenderingServer.get_rendering_device() == null
	if is_compatibility and own != "gl_compatibility" and not _has_checked_renderer:
		_bridge.call(
			&"report_warning", _OTHER_RENDERER % ("Mobile" if own == "mobile" else "Forward+")
		)
	_has_checked_renderer = true


## For a game whose sensors draw. If nobody watches, nothing else draws from here on.
func draw_on_demand() -> void:
	if not is_shown:
		RenderingServer.render_loop_enabled = false
	if _pace:
		# Godot's own notifiers would answer to each sensor's picture as if it were the screen.
		_notifiers.take_over()


func _on_node_added(node: Node) -> void:
	if _is_lockstep:
		_audit.check(node)
		_unrewritten.watch(node)
		_random_numbers.watch(node)
	if _notifiers.watch(node) or (_sounds and _sounds.watch(node)):
		if not _tree.process_frame.is_connected(_await_end_of_frame):
			_tree.process_frame.connect(_await_end_of_frame)
			_await_end_of_frame()  # This frame's signal may have passed.


# Godot has no signal for the moment at which it would draw. What a timer defers runs just before
# that moment, and deferring again waits for what later timers and tweens have deferred.
func _await_end_of_frame() -> void:
	var timer := _tree.create_timer(0.0, true, false, true)
	timer.timeout.connect(func() -> void: _end_frame.call_deferred(), CONNECT_DEFERRED)


func _end_frame() -> void:
	if _ended_frame == Engine.get_process_frames():
		return
	_ended_frame = Engine.get_process_frames()
	if _sounds:
		_sounds.advance()
	_notifiers.update()


# With these, what a window's notifiers see lags behind the game by a varying time.
static func _delays_notifiers() -> bool:
	const SEPARATE_THREAD := 2
	return (
		ProjectSettings.get_setting("physics/common/physics_interpolation", false)
		or ProjectSettings.get_setting("rendering/occlusion_culling/use_occlusion_culling", false)
		or ProjectSettings.get_setting("rendering/driver/threads/thread_model") == SEPARATE_THREAD
	)


## Since Godot 4.4 other threads rebuild maps and regions, and finish on no particular tick.
static func update_navigation_in_step() -> void:
	ProjectSettings.set_setting("navigation/world/map_use_async_iterations", false)
	ProjectSettings.set_setting("navigation/world/region_use_async_iterations", false)
	for server_name: String in ["NavigationServer2D", "NavigationServer3D"]:
		var server := (
			Engine.get_singleton(server_name) if Engine.has_singleton(server_name) else null
		)
		if server and server.has_method(&"map_set_use_async_iterations"):
			for map: RID in server.call(&"get_maps"):
				server.call(&"map_set_use_async_iterations", map, false)
