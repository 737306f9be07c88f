extends RefCounted
## All that the search is told of a game after a move. It follows nodes as they come, so that a look
## need not go through the whole tree.

const TickNames := preload("../input/names.gd")
const TickOperables := preload("operables.gd")
const TickPointer := preload("../driver/pointer.gd")
const TickVariables := preload("variables.gd")
# A timer or an animation with more seconds left is a part of the game, and no pause in it.
const _SHORT := 3.0
const _MOST_ARRIVALS := 20000  # Past that, it is quicker to go through the tree.

## By name, those that the game has given to `TickBridge.push_value`.
var pushed_values := {}

var _tree := Engine.get_main_loop() as SceneTree
var _variables := TickVariables.new()
var _operables: TickOperables
var _arrivals: Array = []
var _clocks := {}  # timers and animation players, by id
var _scene := 0  # its object's id
var _scenes := 0


func _init(is_skipped: Callable) -> void:
	_operables = TickOperables.new(_variables, is_skipped)


## Values and operables are told only when they change, unless the hub has none yet.
func take(is_first: bool) -> Dictionary:
	_follow_arrivals()
	var scene := _tree.current_scene
	if scene and scene.get_instance_id() != _scene:
		_scene = scene.get_instance_id()
		_scenes += 1
	var size := _tree.root.get_visible_rect().size
	var view := {
		"scene": scene.get_scene_file_path() if scene else "",
		"scene_id": _scenes,
		"size": [size.x, size.y],
		"is_paused": _tree.paused,
		"is_captured": TickPointer.is_captured(),
		"nodes": int(Performance.get_monitor(Performance.OBJECT_NODE_COUNT)),
		"values": _variables.take_changes(is_first),
	}
	view["nodes"] += int(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT))
	view["values"]["@pushed"] = pushed_values
	_operables.add_to(view, is_first)
	return view


## Names what is under way and will end by itself, such as a fade or an enemy's turn.
func locate(kinds: Array) -> Array:
	_follow_arrivals()
	return _operables.locate(kinds)


func list_clocks() -> PackedStringArray:
	_follow_arrivals()
	var names := PackedStringArray()
	for tween: Tween in _tree.get_processed_tweens():
		if tween.is_running() and tween.get_loops_left() != -1 and not _tree.paused:
			names.append("tween")
			break
	if _tree.current_scene == null:
		names.append("scene")
	for id: int in _clocks.keys():
		var clock := instance_from_id(id) as Node
		if clock == null or not clock.is_inside_tree():
			_clocks.erase(id)
		elif _ends_soon(clock) and clock.can_process():
			names.append(TickVariables.kind_of(clock.get_parent()) + TickVariables.kind_of(clock))
	return names


func _follow_arrivals() -> void:
	if not _tree.node_added.is_connected(_on_node_added):
		_tree.node_added.connect(_on_node_added)
		_arrivals.assign(TickNames.all_nodes(_tree))
	for node: Variant in _arrivals:
		if is_instance_valid(node) and node.is_inside_tree():
			_variables.follow(node)
			_operables.follow(node)
			if node is Timer or node is AnimationPlayer:
				_clocks[node.get_instance_id()] = true
	_arrivals.clear()


func _on_node_added(node: Node) -> void:
	_arrivals.append(node)
	if _arrivals.size() > _MOST_ARRIVALS:
		_tree.node_added.disconnect(_on_node_added)


static func _ends_soon(clock: Node) -> bool:
	var timer := clock as Timer
	if timer:
		return timer.one_shot and timer.time_left > 0.0 and timer.time_left < _SHORT
	var player := clock as AnimationPlayer
	if not (player.is_playing() and player.has_animation(player.current_animation)):
		return false
	var animation := player.get_animation(player.current_animation)
	var left := animation.length - player.current_animation_position
	return animation.loop_mode == Animation.LOOP_NONE and left < _SHORT
