extends RefCounted
## The commands that tickbridge's own tools call in any game. A tool asks for them with a parameter
## at launch, so that no other run lists them or loads their scripts.

const _PARAMETER := "tickbridge.tools"
const _DRIVER_PARAMETER := "tickbridge.driver"
const _SEARCH_PARAMETER := "tickbridge.search"
const _FOLDER := "res://addons/tickbridge/"


static func add_if_asked(bridge: Node) -> void:
	if bridge.call(&"get_mode") == 0:
		return
	if bridge.call(&"get_parameter", _PARAMETER):
		_add_tools(bridge)
	if bridge.call(&"get_parameter", _DRIVER_PARAMETER):
		_add_driver(bridge)


# It can read and call anything, so a game that a player has started, or could buy, never has it.
static func _add_driver(bridge: Node) -> void:
	var path := _FOLDER + "driver/driver.gd"
	if OS.is_debug_build() and bridge.get(&"_launched") and ResourceLoader.exists(path):
		bridge.set_meta(&"driver", load(path).new(bridge))  # Its commands do not keep it alive.
		var runtime: RefCounted = bridge.get(&"_runtime")
		var snapshot := func(pipe: String) -> void: runtime.call(&"snapshot", pipe)
		bridge.call(&"add_command", "tickbridge.snapshot", snapshot)
		var census := func(marks: bool) -> Dictionary:
			return load(_FOLDER + "search/census.gd").take(bridge, marks)
		bridge.call(&"add_command", "tickbridge.census", census)
		if bridge.call(&"get_parameter", _SEARCH_PARAMETER):
			bridge.add_child(load(_FOLDER + "search/search.gd").new(bridge))
			load(_FOLDER + "walking/tracker.gd").add_for_search(bridge)


static func _add_tools(bridge: Node) -> void:
	var root := (Engine.get_main_loop() as SceneTree).root
	var blind_spots: GDScript = load(_FOLDER + "sensors/blind_spots.gd")
	var find_blind_spots := func() -> Array: return blind_spots.call(&"find_all", root)
	bridge.call(&"add_command", "tickbridge.blind_spots", find_blind_spots)
	var surveyor: RefCounted = load(_FOLDER + "maps/surveyor.gd").new()
	bridge.set_meta(&"surveyor", surveyor)  # Its commands do not keep it alive.
	for command: String in ["outline", "photograph", "get_tick_rate", "take_screenshot"]:
		bridge.call(&"add_command", "tickbridge." + command, Callable(surveyor, command))
	if DisplayServer.get_name() != "headless":  # Only the pictures that are asked for are drawn.
		var capture: GDScript = load(_FOLDER + "sensors/capture.gd")
		bridge.tree_entered.connect(func() -> void: capture.call(&"claim_display"))
