extends "../walking/tracker.gd"
## Takes the steps of walking. An instance follows one `walk_to`, and notes when it has arrived.

const SceneReset := preload("../input/scene_reset.gd")
const TickActionChoice := preload("../input/action_choice.gd")
const TickClock := preload("clock.gd")
const TickControls := preload("controls.gd")
const TickFinder := preload("finder.gd")
const TickLooks := preload("looks.gd")
const TickPilot := preload("../walking/pilot.gd")
const TickProblem := preload("problem.gd")

var _goal: Node
var _goal_name := ""
var _within := 0.0
var _has_arrived := false


func _physics_process(delta: float) -> void:
	super(delta)
	_check_distance()


## Takes a step "walk_to" or "steer".
static func take(step: Dictionary, clock: TickClock, nodes: TickFinder) -> Variant:
	var bridge := SceneReset.bridge()
	var tracker := bridge.get_node_or_null(NAME)
	if step["do"] == "walk_to":
		if tracker != null:
			_end(tracker)
		var players := TickPlayerFinder.new()
		players.wanted = step["player"]
		return await clock.until(step["timeout"], _set_out.bind(step, nodes, players))
	if tracker == null:
		return TickProblem.new("no walk has begun").final()
	if step["plan"].is_empty():
		return _end(tracker)
	var pilot := TickPilot.new(tracker, clock, bridge.get_meta(&"driver").get(&"_pointer"))
	return await pilot.steer(step)


static func _set_out(
	is_last: bool, step: Dictionary, nodes: TickFinder, players: TickPlayerFinder
) -> Variant:
	var goal := nodes.find_one(step["target"], is_last)
	if goal is TickProblem:
		return goal
	var problem := _check_player(players, goal)
	for control: Object in (
		step["actions"].map(TickControls.action) + step["keys"].map(TickControls.key)
	):
		problem = control if control is TickProblem else problem
	if problem:
		return problem
	var walker := new()
	SceneReset.bridge().add_child(walker)
	return walker._follow(goal, step)


static func _check_player(players: TickPlayerFinder, goal: Node) -> TickProblem:
	var found := players.find(goal.get_tree())
	if found == null:
		var text := "no single node looks like the player, so name it with player="
		if players.wanted:
			text = 'no single 2D or 3D node is the player "%s"' % players.wanted
		var known := players.rivals if players.rivals else players.list_candidates(goal.get_tree())
		return TickProblem.new(text).among(players.wanted, Array(known))
	if not TickLooks.is_visible(found) or not found.can_process():
		return TickProblem.new("the player %s is hidden or paused" % Names.path_of(found))
	if goal == found or not goal.is_class("Node3D" if found is Node3D else "Node2D"):
		var what := [Names.path_of(found), Names.path_of(goal), goal.get_class()]
		return TickProblem.new("the player %s cannot walk to %s (%s)" % what).final()
	return null


# Returns whether it has arrived.
static func _end(walker: Node) -> Variant:
	walker.get_parent().remove_child(walker)
	walker.queue_free()
	return walker.get(&"_has_arrived")


func _follow(goal: Node, step: Dictionary) -> Dictionary:
	_goal = goal
	_within = step["within"]
	begin(step["player"], PackedStringArray())
	touches.target_reached.connect(_arrive.unbind(2))
	touches.add_target(goal, "")
	_goal_name = touches.name_of(goal)
	if touches.overlaps(goal):
		_arrive()
	_check_distance()
	return {
		"actions": PackedStringArray(TickActionChoice.choose()),
		"name": _goal_name,
		"goal": Array(numbers_of(goal)),
		"has_arrived": _has_arrived,
		"trail": describe(),
	}


# An area that does not notice the player is reached at its middle.
func _check_distance() -> void:
	if is_instance_valid(player) and is_instance_valid(_goal):
		if player.is_inside_tree() and _goal.is_inside_tree():
			var apart := TickPlayerFinder.place_of(_goal) - TickPlayerFinder.place_of(player)
			if apart.length() <= _within or touches.player_box.has_point(apart):
				_arrive()


func _arrive() -> void:
	if not _has_arrived:
		_has_arrived = true
		touches.untouched.erase(_goal_name)
		tell(PREFIX + "arrived", _goal_name, str(get_tick()))
