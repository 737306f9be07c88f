extends Node
## The commands with which `tickbridge explore` looks at a game. The driver gives the input.
##
## Recordings keep these calls, but not their results. Looking changes nothing in the game.

const TickActionChoice := preload("../input/action_choice.gd")
const TickFingerprint := preload("fingerprint.gd")
const TickSkips := preload("skips.gd")
const TickView := preload("view.gd")

var _bridge: Node
var _skips := TickSkips.new()
var _view := TickView.new(_skips.has)


func _init(bridge: Node) -> void:
	name = "Search"
	_bridge = bridge
	_skips.name = "Skips"
	process_mode = Node.PROCESS_MODE_ALWAYS
	TickActionChoice.of_game()  # It reads every script once, and copies of this game share that.
	for command: String in ["begin", "get_scene", "look", "locate", "list_clocks", "fingerprint"]:
		bridge.call(&"add_command", "tickbridge.search." + command, Callable(self, command))
	bridge.set_meta(&"pushed_values", _view.pushed_values)


func _ready() -> void:
	set_physics_process(false)


func _physics_process(_delta: float) -> void:
	_skips.unbind_actions()


## The first command. [param settings] has the lists `actions`, `skip_actions`, `skip` and `reach`,
## and the text `player`.
func begin(settings: Dictionary) -> Dictionary:
	var chosen: Array = settings["actions"]
	var of_game := PackedStringArray(TickActionChoice.of_game())
	for action: String in chosen + settings["skip_actions"]:
		if not InputMap.has_action(action):
			var text := "The game has no action '%s'. It has: %s." % [action, ", ".join(of_game)]
			_bridge.call(&"refuse_arguments", text)
			return {}
	var left_out := PackedStringArray()
	var by_mouse := PackedStringArray()
	for action: String in InputMap.get_actions():
		var is_unchosen := action in of_game and not (chosen.is_empty() or action in chosen)
		if is_unchosen or action in settings["skip_actions"] or action in settings["skip"]:
			left_out.append(action)
		elif InputMap.action_get_events(action).any(_is_mouse_button):
			by_mouse.append(action)
	var pressed := PackedStringArray()
	for action: String in PackedStringArray(chosen) if chosen else of_game:
		if action not in left_out and action not in pressed:
			pressed.append(action)
	_skips.names = PackedStringArray(settings["skip"])
	_skips.actions = left_out
	add_child(_skips)
	set_physics_process(not left_out.is_empty())
	_skips.unbind_actions()
	return {"pressed": pressed, "left_out": left_out, "by_mouse": by_mouse}


## As JSON, which Godot writes far faster than a script can pack the same values.
func look(is_first: bool) -> String:
	return JSON.stringify(_view.take(is_first), "", false)


func locate(kinds: Array) -> Array:
	return _view.locate(kinds)


func list_clocks() -> PackedStringArray:
	return _view.list_clocks()


func get_scene() -> String:
	return get_tree().current_scene.get_scene_file_path() if get_tree().current_scene else ""


## What the hub compares to tell whether input has changed anything.
func fingerprint() -> Dictionary:
	return TickFingerprint.take(get_tree(), _bridge)


static func _is_mouse_button(binding: InputEvent) -> bool:
	return binding is InputEventMouseButton
