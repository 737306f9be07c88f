extends "../input/touches.gd"
## One walk to a node. It holds the controls that a client chooses, and stops in the tick in which
## the player touches that node. It outlives a list of steps, since a search sends one move at a time.

const TickActionChoice := preload("../input/action_choice.gd")
const TickClock := preload("clock.gd")
const TickControls := preload("controls.gd")
const TickFinder := preload("finder.gd")
const TickGestures := preload("gestures.gd")
const TickKeys := preload("../input/keys.gd")
const TickLooks := preload("looks.gd")
const TickProblem := preload("problem.gd")
const _PATH := "res://addons/tickbridge/driver/walker.gd"
const _NAME := "TickWalker"
# For a game that has no actions, and so reads its keys itself.
const _USUAL_KEYS := ["Left", "Right", "Up", "Down", "W", "A", "S", "D", "Space"]

var _goal: Node
var _within := 0.0
var _controls: Array[InputEvent] = []
var _names := []  # of the controls
var _held := {}  # by index
var _has_arrived := false


## Takes a step "walk_to" or "steer".
static func take(step: Dictionary, clock: TickClock, finder: TickFinder) -> Variant:
	var walker := SceneReset.bridge().get_node_or_null(_NAME)
	if step["do"] == "steer":
		if walker == null:
			return TickProblem.new("no walk has begun").final()
		return await walker.call(&"_steer", step, clock)
	if walker != null:
		walker.call(&"_end")
	var players := PlayerFinder.new()
	players.wanted = step["player"]
	return await clock.until(step["timeout"], _begin.bind(step, finder, players))


static func _begin(
	is_last: bool, step: Dictionary, finder: TickFinder, players: PlayerFinder
) -> Variant:
	var goal := finder.find_one(step["target"], is_last)
	if goal is TickProblem:
		return goal
	var tree: SceneTree = goal.get_tree()
	var player := players.find(tree)
	if player == null:
		var text := "no single node looks like the player, so name it with player="
		if players.wanted:
			text = 'no single 2D or 3D node is the player "%s"' % players.wanted
		var known := players.rivals if players.rivals else players.list_candidates(tree)
		return TickProblem.new(text).among(players.wanted, Array(known))
	if not TickLooks.is_visible(player) or not player.can_process():
		return TickProblem.new("the player %s is hidden or paused" % Names.path_of(player))
	if goal == player or not goal.is_class("Node3D" if player is Node3D else "Node2D"):
		var what := [Names.path_of(player), Names.path_of(goal), goal.get_class()]
		return TickProblem.new("the player %s cannot walk to %s (%s)" % what).final()
	var walker: Node = load(_PATH).new(PackedStringArray())
	return walker.call(&"_set_out", step, goal, player)


func _set_out(step: Dictionary, goal: Node, player: Node) -> Variant:
	var actions: Array = step["actions"]
	var keys: Array = step["keys"]
	if actions.is_empty() and keys.is_empty():
		actions = Array(TickActionChoice.choose()).map(str)
		keys = _USUAL_KEYS if actions.is_empty() else []
	for control: Object in actions.map(TickControls.action) + keys.map(TickControls.key):
		if control is TickProblem:
			queue_free()
			return control
		_controls.append(control)
	_names = actions + keys
	_goal = goal
	_within = step["within"]
	name = _NAME
	SceneReset.bridge().add_child(self)
	update(player, false)
	_add_target(goal, "")
	for area: Node in ([goal] + goal.get_children()).filter(_is_area):
		_has_arrived = _has_arrived or (area.get(&"monitoring") and _is_overlapped(area))
	_check_distance()
	return _describe()


func _steer(step: Dictionary, clock: TickClock) -> Variant:
	for move: Array in step["moves"]:
		if _has_arrived or not _goes_on():
			break
		_hold(move)
		for _tick: int in step["ticks"]:
			await clock.after(1)
			_check_distance()
			if _has_arrived:
				break
	var situation := _describe()
	if step["is_last"]:
		_end()
		if step["moves"]:
			await clock.after(TickGestures.UNTIL_SEEN)
	return situation


func _end() -> void:
	_hold([])
	get_parent().remove_child(self)
	queue_free()


func _hold(indices: Array) -> void:
	for index: int in _controls.size():
		if index not in indices and _held.erase(index):
			TickKeys.release(_controls[index])
		elif index in indices and not _held.has(index):
			_held[index] = true
			TickKeys.press(_controls[index])


func _goes_on() -> bool:
	return _has_player() and is_instance_valid(_goal) and _goal.is_inside_tree()


# An area that does not notice the player is reached at its middle.
func _check_distance() -> void:
	if _goes_on():
		var apart := PlayerFinder.place_of(_goal) - PlayerFinder.place_of(_player)
		_has_arrived = _has_arrived or apart.length() <= _within or _player_box.has_point(apart)


func _describe() -> Dictionary:
	var goes_on := _goes_on()
	return {
		"controls": _names,
		"place": _numbers_of(_player) if goes_on else null,
		"goal": _numbers_of(_goal) if goes_on else null,
		"on_floor": goes_on and _player.has_method(&"is_on_floor") and _player.call(&"is_on_floor"),
		"progress": progress,
		"has_arrived": _has_arrived,
	}


func _report(kind: String, _node: Node, _source: String) -> void:
	_has_arrived = _has_arrived or kind == "reached"


static func _numbers_of(node: Node) -> Array:
	var place := PlayerFinder.place_of(node)
	return [place.x, place.y, place.z].slice(0, 3 if node is Node3D else 2)
