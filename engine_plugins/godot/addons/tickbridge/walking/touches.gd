extends Node
## Notices what the player touches: the targets, and the other areas that the game listens to.
##
## After touching a rare one, such as a key or a lever, the same place may lead somewhere new.

## [param wanted] is the name by which it was asked for.
signal target_found(node: Node, target: String, wanted: String)
signal target_reached(node: Node, target: String)

const Extent := preload("extent.gd")
const Names := preload("../input/names.gd")
const TickPlayerFinder := preload("../input/player_finder.gd")

const _MOST_OF_A_RARE_KIND := 3
const _MOST_OF_A_KIND_TOLD := 12
const _TOUCH_MARGIN := 0.1  # in the player's sizes
const _PICKUP_RANGE := 1.5  # the same
const _HASH_BITS := 16

## The names to reach.
var reach := PackedStringArray()
## Goes before the name of each target, to tell those of later levels apart.
var prefix := ""
## The number of rare things that were touched, and in the lowest bits a hash of them.
var progress := 0
## By name, the targets and the areas that are yet to be touched.
var untouched := {}
## The names of those areas that came since this was last cleared.
var new_areas := PackedStringArray()
## Around the player's place.
var player_box := AABB()
var player_size := 0.0

var _announced := {}
var _unreached := {}  # by node, the target's name
var _not_areas := {}  # those of them that no signal tells of, each with how far it extends
var _spawned := 0
var _kind_counts := {}
var _areas := {}  # by node, its name and its kind
var _player: Node


func _physics_process(_delta: float) -> void:
	if _not_areas.is_empty() or not _has_player():
		return
	var place := TickPlayerFinder.place_of(_player)
	var box := player_box.grow(_TOUCH_MARGIN * player_size)
	box.position += place
	for target: Node in _not_areas.keys():
		if (
			TickPlayerFinder.place_of(target).distance_to(place)
			> _not_areas[target] + 3 * player_size
		):
			continue
		# A marker has no size, and games often put it on the ground or at eye level.
		var other := Extent.box_of(target)
		if box.intersects(other if other.has_surface() else other.grow(player_size / 2.0)):
			_touch(target)


## A level that is loaded again has the same targets, and its rare things are as rare as before.
func begin_level() -> void:
	_spawned = 0
	_kind_counts.clear()
	progress = 0


## In some games it is the player's own area that notices pickups.
func meet(player: Node) -> void:
	_player = player
	player_size = Extent.size_of(player)
	player_box = Extent.box_of(player)
	player_box.position -= TickPlayerFinder.place_of(player)
	for node: Node in [player] + player.get_children():
		if _is_area(node) and _is_player(node) and not node.is_connected(&"area_entered", _touch):
			node.connect(&"area_entered", _touch)
			node.connect(&"body_entered", _touch)


## Call it once for each node, after its spawner has placed it.
func look_at(node: Node) -> void:
	for wanted: String in reach:
		if Names.matches(node, wanted):
			add_target(node, wanted)
	if not _is_area(node) or "@" in node.get_name() or _is_carried(node):
		return
	var script: Script = node.get_script()
	var kind := node.get_scene_file_path() + (script.resource_path if script else "")
	kind = kind if kind else String(node.get_name()).rstrip("0123456789")
	_kind_counts[kind] = _kind_counts.get(kind, 0) + 1
	if _kind_counts[kind] > _MOST_OF_A_KIND_TOLD or not _is_heard(node):
		return
	_areas[node] = [Names.path_of(node), kind]
	_listen(node, node)
	if not (_unreached.has(node) or _unreached.has(node.get_parent())):
		untouched[_areas[node][0]] = node
		if _areas[node][0] not in new_areas:
			new_areas.append(_areas[node][0])


func add_target(node: Node, wanted: String) -> void:
	if node is Control or node is CanvasLayer:  # They show a target, and are none.
		return
	var holds_several := not _is_area(node) and node.get_children().filter(_is_area).size() > 1
	if not (node is Node2D or node is Node3D) or (holds_several and not node.get_scene_file_path()):
		for child: Node in node.get_children():
			add_target(child, wanted)
		return
	if not _unreached.has(node):
		if _unreached.has(node.get_parent()):
			return
		_unreached[node] = _name_target(node, wanted)
		untouched[_unreached[node]] = node
		var areas := ([node] + node.get_children()).filter(_is_area)
		for area: Node in areas:
			_listen(area, node)
		if areas.is_empty():
			_not_areas[node] = Extent.box_of(node).size.length()
			_watch_leaving(node)
	if not _announced.has([_unreached[node], wanted]):
		_announced[[_unreached[node], wanted]] = true
		target_found.emit(node, _unreached[node], wanted)


## Empty unless the node is a target that is yet to be reached.
func name_of(node: Node) -> String:
	return _unreached.get(node, "")


## Whether the player is within the node's area, or that of one of its children.
func overlaps(node: Node) -> bool:
	return ([node] + node.get_children()).any(_is_overlapped)


func _has_player() -> bool:
	return is_instance_valid(_player) and _player.is_inside_tree()


func _is_player(node: Node) -> bool:
	if not _has_player() or node == _player:
		return node == _player
	var is_part := node.get_parent() == _player and _is_area(node) and node.get_owner() != null
	return is_part and Extent.size_of(node) <= 2.0 * player_size


# Godot numbers the names that it makes up through the whole process, so they never repeat.
func _name_target(node: Node, wanted: String) -> String:
	var path := Names.path_of(node)
	if "@" in path:
		_spawned += 1
		path = "%s%s#%d" % [path.get_slice("@", 0), wanted.get_file(), _spawned]
	return prefix + path


func _listen(area: Node, thing: Node) -> void:
	var on_entered := func(other: Node) -> void:
		if _is_player(other):
			_touch(thing)
	area.connect(&"body_entered", on_entered)
	area.connect(&"area_entered", on_entered)
	_watch_leaving(thing)


# The game's own handler comes first, and may take the thing or the whole scene away.
func _watch_leaving(thing: Node) -> void:
	if not thing.tree_exiting.is_connected(_on_leaving):
		thing.tree_exiting.connect(_on_leaving.bind(thing), CONNECT_ONE_SHOT)


func _touch(node: Node) -> void:
	if _unreached.has(node):
		target_reached.emit(node, _unreached[node])
	if _areas.has(node) and _kind_counts.get(_areas[node][1], 0) <= _MOST_OF_A_RARE_KIND:
		progress ^= String(node.get_name()).hash() % (1 << _HASH_BITS)
		progress += 1 << _HASH_BITS
	_forget(node)


# A thing that is freed beside the player has been picked up, however the game measures that.
func _on_leaving(node: Node) -> void:
	if is_instance_valid(_player) and _is_taken(node):
		_touch(node)
	_forget(node)


func _is_taken(node: Node) -> bool:
	if _is_overlapped(node):
		return true
	if not (node.is_queued_for_deletion() and _has_player()):
		return false
	var near := Extent.box_of(node).grow(_PICKUP_RANGE * player_size)
	return near.has_point(TickPlayerFinder.place_of(_player))


func _is_overlapped(area: Node) -> bool:
	if not (_is_area(area) and area.get(&"monitoring")):
		return false
	return area.call(&"overlaps_body", _player) or area.call(&"overlaps_area", _player)


func _forget(node: Node) -> void:
	for thing: String in [_unreached.get(node, ""), _areas.get(node, [""])[0]]:
		if untouched.get(thing) == node:
			untouched.erase(thing)
	_unreached.erase(node)
	_areas.erase(node)
	_not_areas.erase(node)


func _is_heard(area: Node) -> bool:
	for entered: StringName in [&"body_entered", &"area_entered"]:
		for connection: Dictionary in area.get_signal_connection_list(entered):
			if (connection["callable"] as Callable).get_object() != self:
				return true
	return false


static func _is_area(node: Node) -> bool:
	return node is Area2D or node is Area3D


static func _is_carried(node: Node) -> bool:
	while node != null and not Extent.is_moving_body(node):
		node = node.get_parent()
	return node != null
