extends Node
## Notices what the player touches: the targets, which it reports as events, and rare things such as
## keys and levers, after which the same place may lead somewhere new.

const Extent := preload("extent.gd")
const Names := preload("names.gd")
const PlayerFinder := preload("player_finder.gd")
const SceneReset := preload("scene_reset.gd")

const _MOST_OF_A_RARE_KIND := 3
const _TOUCH_MARGIN := 0.1  # in the player's sizes
const _PICKUP_RANGE := 1.5  # the same

## A hash of the rare things that have been touched in this attempt.
var progress := 0

var _reach: PackedStringArray
var _first_scene := ""
var _announced: Dictionary = {}
var _arrivals: Array[Node] = []  # they are looked at once their spawner has placed them
var _unreached: Dictionary = {}  # by node, the target's name
var _not_areas: Array[Node] = []  # those of them that no signal tells of
var _spawned := 0
var _has_rivals := false
var _kind_counts: Dictionary = {}
var _untouched: Dictionary = {}  # by area, its kind
var _player: Node
var _player_box := AABB()  # around its place
var _player_size := 0.0
var _hazard := RegEx.create_from_string(
	"(?i)kill|death|dead|hazard|spike|lava|damage|hurt|hit|fall|void|respawn|camera|music|sound"
)


func _init(reach: PackedStringArray) -> void:
	_reach = reach


func _enter_tree() -> void:
	var scene := get_tree().current_scene
	_first_scene = scene.scene_file_path if scene else ""
	_arrivals = Names.all_nodes(get_tree())
	get_tree().node_added.connect(func(node: Node) -> void: _arrivals.append(node))


func _physics_process(_delta: float) -> void:
	if _not_areas.is_empty() or not _has_player():
		return
	var box := _player_box.grow(_TOUCH_MARGIN * _player_size)
	box.position += PlayerFinder.place_of(_player)
	for target: Node in _not_areas.duplicate():
		# A marker has no size, and games often put it on the ground or at eye level.
		var other := Extent.box_of(target)
		if box.intersects(other if other.has_surface() else other.grow(_player_size / 2.0)):
			_touch(target)


## A scene that is loaded again has the same targets, and its rare things are as rare as before.
func begin_scene() -> void:
	_spawned = 0
	_kind_counts.clear()


## Call it at each decision, with the player if one is in play. With [param has_rivals] the game
## has gone on to a scene with several players, as for a split screen, of which none is steered.
func update(player: Node, has_rivals: bool) -> void:
	_has_rivals = has_rivals
	if player != null and player != _player:
		_meet(player)
	var arrivals := _arrivals
	_arrivals = []
	for index: int in arrivals.size():
		if is_instance_valid(arrivals[index]) and arrivals[index].is_inside_tree():
			_look_at(arrivals[index])


func _has_player() -> bool:
	return is_instance_valid(_player) and _player.is_inside_tree()


# In some games it is the player's own area that notices pickups.
func _meet(player: Node) -> void:
	_player = player
	_player_size = Extent.size_of(player)
	_player_box = Extent.box_of(player)
	_player_box.position -= PlayerFinder.place_of(player)
	for node: Node in [player] + player.get_children():
		if _is_area(node) and _is_player(node) and not node.is_connected(&"area_entered", _touch):
			node.connect(&"area_entered", _touch)
			node.connect(&"body_entered", _touch)


func _is_player(node: Node) -> bool:
	if not _has_player() or node == _player:
		return node == _player
	var is_part := node.get_parent() == _player and _is_area(node) and node.owner != null
	return is_part and Extent.size_of(node) <= 2.0 * _player_size


func _look_at(node: Node) -> void:
	for wanted: String in _reach:
		if Names.matches(node, wanted):
			_add_target(node, wanted)
	if not _is_area(node) or _is_carried(node):
		return
	var is_heard := node.get_signal_connection_list(&"body_entered").any(_is_of_game)
	is_heard = is_heard or node.get_signal_connection_list(&"area_entered").any(_is_of_game)
	var script: Script = node.get_script()
	var kind := node.scene_file_path + (script.resource_path if script else "")
	kind = kind if kind else String(node.name).rstrip("0123456789")
	_kind_counts[kind] = _kind_counts.get(kind, 0) + 1
	if is_heard and "@" not in node.name and _hazard.search(kind + node.name) == null:
		_untouched[node] = kind
		_listen(node, node)


func _add_target(node: Node, wanted: String) -> void:
	if node is Control or node is CanvasLayer:  # They show a target, and are none.
		return
	var holds_several := not _is_area(node) and node.get_children().filter(_is_area).size() > 1
	if not (node is Node2D or node is Node3D) or (holds_several and not node.scene_file_path):
		for child: Node in node.get_children():
			_add_target(child, wanted)
		return
	if not _unreached.has(node):
		if _unreached.has(node.get_parent()):
			return
		_unreached[node] = _name_target(node, wanted)
		var areas := ([node] + node.get_children()).filter(_is_area)
		for area: Node in areas:
			_listen(area, node)
		if areas.is_empty():
			_not_areas.append(node)
	if not _announced.has([_unreached[node], wanted]):
		_announced[[_unreached[node], wanted]] = true
		_report("tickbridge.unjudged" if _has_rivals else "target", node, wanted)


# Godot numbers the names that it makes up through the whole process, so they never repeat.
func _name_target(node: Node, wanted: String) -> String:
	var path := Names.path_of(node)
	if "@" in path:
		_spawned += 1
		path = "%s%s#%d" % [path.get_slice("@", 0), wanted.get_file(), _spawned]
	var scene := get_tree().current_scene
	if scene != null and scene.scene_file_path != _first_scene:
		return "%s:%s" % [scene.scene_file_path.trim_prefix("res://"), path]
	return path


func _listen(area: Node, thing: Node) -> void:
	var on_entered := func(other: Node) -> void:
		if _is_player(other):
			_touch(thing)
	area.connect(&"body_entered", on_entered)
	area.connect(&"area_entered", on_entered)
	# The game's own handler comes first, and may take the thing or the whole scene away.
	if not thing.tree_exiting.is_connected(_on_leaving):
		thing.tree_exiting.connect(_on_leaving.bind(thing), CONNECT_ONE_SHOT)


func _touch(node: Node) -> void:
	if _unreached.has(node):
		_report("reached", node, "")
	if _untouched.has(node) and _kind_counts.get(_untouched[node], 0) <= _MOST_OF_A_RARE_KIND:
		progress ^= String(node.name).hash()
	_forget(node)


# A thing that is freed beside the player has been picked up, however the game measures that.
func _on_leaving(node: Node) -> void:
	if is_instance_valid(_player) and _is_taken(node):
		_touch(node)
	_forget(node)


func _is_taken(node: Node) -> bool:
	if _is_area(node) and node.get(&"monitoring") and _is_overlapped(node):
		return true
	if not (node.is_queued_for_deletion() and _has_player()):
		return false
	var near := Extent.box_of(node).grow(_PICKUP_RANGE * _player_size)
	return near.has_point(PlayerFinder.place_of(_player))


func _is_overlapped(area: Node) -> bool:
	return area.call(&"overlaps_body", _player) or area.call(&"overlaps_area", _player)


func _forget(node: Node) -> void:
	_unreached.erase(node)
	_untouched.erase(node)
	_not_areas.erase(node)


func _report(kind: String, node: Node, source: String) -> void:
	var place := PlayerFinder.place_of(node)
	var numbers := PackedFloat32Array([place.x, place.y, place.z])
	var runtime: TickRuntime = SceneReset.bridge().get(&"_runtime")
	runtime.report_event(
		kind, _unreached[node], source, numbers.slice(0, 3 if node is Node3D else 2)
	)


func _is_of_game(connection: Dictionary) -> bool:
	var callable: Callable = connection["callable"]
	return callable.get_object() != self


static func _is_area(node: Node) -> bool:
	return node is Area2D or node is Area3D


static func _is_carried(node: Node) -> bool:
	while node != null and not Extent.is_moving_body(node):
		node = node.get_parent()
	return node != null
