extends Node
## Follows the player through a game, whatever gives the input, and reports targets as events.

enum TickWhereabouts { INSIDE, OFF_AN_OPEN_MAP, OUT_OF_THE_WORLD }

const Extent := preload("extent.gd")
const Names := preload("../input/names.gd")
const TickPlayerFinder := preload("../input/player_finder.gd")
const TickFloors := preload("floors.gd")
const TickPointer := preload("../driver/pointer.gd")
const TickScreenWatch := preload("screen_watch.gd")
const TickTouches := preload("touches.gd")
const NAME := "TickTracker"
const PREFIX := "tickbridge.walking."
const _LOOKS_A_SECOND := 10.0
const _MARGIN := 2.0  # around the world, in the player's sizes
const _AT_REST := 0.001  # the same
const _LONGEST_TRAIL := 600  # looks
const _SOLIDS_OF_A_LEVEL := 4

var finder := TickPlayerFinder.new()
var touches := TickTouches.new()
var floors: TickFloors
## Ticks from one look to the next.
var period := maxi(roundi(Engine.physics_ticks_per_second / _LOOKS_A_SECOND), 1)
## The rest is as of the last look. The player is null unless it is in play.
var player: Node
var place := Vector3.ZERO
var dimensions := 2
var is_on_floor := false
var whereabouts := TickWhereabouts.INSIDE
## The file of the scene, or of a level that the game has put in place of another within it.
var level := ""
## Grows each time that the game makes a new player.
var life := 0

var _screen := TickScreenWatch.new()
var _arrivals: Array = []  # they are looked at once their spawner has placed them
var _looked_in := -1  # the physics frame
var _first_frame := 0
var _first_level := ""
var _scene_id := 0
var _level_id := 0
var _player_id := 0
var _world := Extent.TickWorld.new()
var _trail := PackedVector3Array()


func _init() -> void:
	name = NAME
	process_mode = Node.PROCESS_MODE_ALWAYS
	add_child(touches)


func _physics_process(_delta: float) -> void:
	if _looked_in >= 0 and Engine.get_physics_frames() >= _looked_in + period:
		look()


## Adds one that waits for the command `begin`. Copies of the game then share its compiled scripts.
static func add_for_search(bridge: Node) -> void:
	var tracker := new()
	bridge.add_child(tracker)
	tracker.touches.target_found.connect(tracker._on_target_found)
	tracker.touches.target_reached.connect(tracker._on_target_reached)
	for command: String in ["begin", "describe", "list_players", "get_trail"]:
		bridge.call(&"add_command", PREFIX + command, Callable(tracker, command))


func begin(wanted_player: String, reach: PackedStringArray) -> void:
	finder.wanted = wanted_player
	touches.reach = reach
	_first_frame = Engine.get_physics_frames()
	_arrivals.assign(Names.all_nodes(get_tree()))
	get_tree().node_added.connect(func(node: Node) -> void: _arrivals.append(node))
	look()


func look() -> void:
	if _looked_in == Engine.get_physics_frames():
		return
	_looked_in = Engine.get_physics_frames()
	_note_scene()
	var found := finder.find(get_tree())
	if found != null and found.get_instance_id() != _player_id:
		_meet(found)
	_take_arrivals()
	var plays: bool = found != null and found.call(&"is_visible_in_tree") and found.can_process()
	player = found if plays and TickPlayerFinder.place_of(found).is_finite() else null
	if player == null:
		return
	var before := place
	place = TickPlayerFinder.place_of(player)
	var can_tell := player.has_method(&"is_on_floor")
	is_on_floor = player.call(&"is_on_floor") if can_tell else floors.is_underfoot()
	whereabouts = TickWhereabouts.INSIDE if is_on_floor else _locate()
	var way := place - before
	if _screen.holds_player:  # To drop to the floor is not yet to play.
		way.y = 0.0
	var has_moved := way.length() > _AT_REST * touches.player_size
	_screen.look(player, has_moved and whereabouts == TickWhereabouts.INSIDE)
	if _trail.size() >= 2 * _LONGEST_TRAIL:
		_trail = _trail.slice(_LONGEST_TRAIL)
	_trail.append(place)


## Adds the last look as ten numbers, in the order that docs/protocol.md gives.
func add_sample(samples: PackedFloat64Array, held: int) -> void:
	var flags := int(player != null) | int(is_on_floor) << 1 | int(_screen.holds_player) << 2
	flags |= int(TickPointer.is_captured()) << 3
	samples.append_array([place.x, place.y, place.z, get_angle(false), get_angle(true)])
	samples.append_array([flags, whereabouts, touches.progress, life, held])


## Of the x axis of the player or of its camera, seen from above.
func get_angle(of_camera: bool) -> float:
	if player is Node2D:
		return 0.0 if of_camera else (player as Node2D).global_rotation
	var node: Node3D = player.get_viewport().get_camera_3d() if player and of_camera else player
	return Vector2(node.global_basis.x.x, node.global_basis.x.z).angle() if node else 0.0


## What a `steer` step of no moves would return.
func describe() -> Array:
	look()
	var samples := PackedFloat64Array()
	add_sample(samples, 0)
	return report(samples, {})


## The samples, and as JSON all else that the search is told.
func report(samples: PackedFloat64Array, more: Dictionary) -> Array:
	var areas := {}
	for area: String in touches.new_areas if player else PackedStringArray():
		if touches.untouched.has(area):
			areas[area] = numbers_of(touches.untouched[area])
	more.merge({"scene": level, "areas": areas})
	if player:
		touches.new_areas.clear()
		var script: Script = player.get_script()
		more["player"] = Names.path_of(player)
		more["build"] = player.get_class() + (script.resource_path if script else "")
		more["size"] = touches.player_size
	more["dimensions"] = dimensions
	return [samples.to_byte_array(), JSON.stringify(more, "", false)]


func list_players() -> Dictionary:
	var guess := TickPlayerFinder.new().find(get_tree())
	return {
		"rivals": finder.rivals,
		"candidates": finder.list_candidates(get_tree()),
		"guessed": [Names.path_of(guess)] if guess and finder.find(get_tree()) == null else [],
	}


## The player's last places in this level.
func get_trail() -> Array:
	var places := Array(_trail.slice(-_LONGEST_TRAIL))
	if dimensions == 3:
		return places
	return places.map(func(each: Vector3) -> Vector2: return Vector2(each.x, each.y))


func get_tick() -> int:
	return Engine.get_physics_frames() - _first_frame


func tell(kind: String, text: String, source := "", position := PackedFloat32Array()) -> void:
	var runtime: TickRuntime = get_parent().get(&"_runtime")
	runtime.report_event(kind, text, source, position)


static func numbers_of(node: Node) -> PackedFloat32Array:
	var at := TickPlayerFinder.place_of(node)
	return PackedFloat32Array([at.x, at.y, at.z]).slice(0, 3 if node is Node3D else 2)


func _note_scene() -> void:
	var scene := get_tree().current_scene
	if scene != null and scene.get_instance_id() != _scene_id:
		_scene_id = scene.get_instance_id()
		_level_id = 0
		_begin_level(scene.get_scene_file_path())


func _begin_level(file: String) -> void:
	level = file
	_first_level = _first_level if _first_level else file
	_trail.clear()
	_world = Extent.TickWorld.new()
	touches.prefix = "" if file == _first_level else file.trim_prefix("res://") + ":"
	touches.begin_level()


func _take_arrivals() -> void:
	var arrivals := _arrivals
	_arrivals = []
	for node: Variant in arrivals:
		if not (is_instance_valid(node) and node.is_inside_tree()):
			continue
		if node.get_scene_file_path() and not is_instance_id_valid(_level_id) and _is_level(node):
			if _level_id:
				_begin_level(node.get_scene_file_path())
			_level_id = node.get_instance_id()
		_screen.follow(node)
		touches.look_at(node)


# Many games keep one scene, and swap the level within it.
func _is_level(node: Node) -> bool:
	var scene := get_tree().current_scene
	if scene not in [node.get_parent(), node.get_parent().get_parent()] or node is Control:
		return false
	if node is CollisionObject2D or node is CollisionObject3D or node is CanvasLayer:
		return false
	var solids := 0
	for type: String in ["TileMap", "TileMapLayer", "GridMap", "StaticBody2D", "StaticBody3D"]:
		var count := node.find_children("*", type, true, false).size()
		solids += count if type.begins_with("Static") else count * _SOLIDS_OF_A_LEVEL
	return solids >= _SOLIDS_OF_A_LEVEL


func _meet(found: Node) -> void:
	life += 1
	_player_id = found.get_instance_id()
	place = TickPlayerFinder.place_of(found)
	dimensions = 3 if found is Node3D else 2
	touches.meet(found)
	floors = TickFloors.new(found, touches.player_box)
	_screen.meet()
	_world = Extent.TickWorld.new()
	whereabouts = TickWhereabouts.INSIDE


func _locate() -> TickWhereabouts:
	var margin := _MARGIN * touches.player_size
	var is_outside := not _world.has_point(place, margin)
	# Worlds grow, so it is measured again each time that the player seems to leave it.
	if is_outside and whereabouts == TickWhereabouts.INSIDE and not _world.is_void:
		_world = Extent.measure_world(player)
		is_outside = not _world.has_point(place, margin)
	if not is_outside or _world.is_empty:
		return TickWhereabouts.INSIDE
	var has_walls := _world.has_solids and not _world.is_endless
	return TickWhereabouts.OUT_OF_THE_WORLD if has_walls else TickWhereabouts.OFF_AN_OPEN_MAP


# In a later scene with several players, as for a split screen, none is steered.
func _on_target_found(node: Node, target: String, wanted: String) -> void:
	var has_rivals := life > 0 and not finder.rivals.is_empty()
	var kind := PREFIX + "unjudged" if has_rivals else "target"
	tell(kind, target, "%s\n%s" % [wanted, level], numbers_of(node))


func _on_target_reached(_node: Node, target: String) -> void:
	tell("reached", target, str(get_tick()))
