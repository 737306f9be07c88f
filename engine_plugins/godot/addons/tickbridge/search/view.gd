extends RefCounted
## All that the search is told of a game after a move. It follows nodes as they come, so that a look
## need not go through the whole tree.

const TickNames := preload("../input/names.gd")
const TickOperables := preload("operables.gd")
const TickPointer := preload("../driver/pointer.gd")
const TickVariables := preload("variables.gd")
# A timer with more seconds left than this is a part of the game, and no pause in it.
const _SHORT_TIMER := 2.0
const _LEAST_CHILDREN := 4  # of a node whose children are counted

## By name, those that the game has given to `TickBridge.push_value`.
var pushed_values := {}

var _tree := Engine.get_main_loop() as SceneTree
var _variables := TickVariables.new()
var _operables: TickOperables
var _arrivals: Array = []
var _clocks := {}  # timers and animation players, by id
var _parents := {}  # by id, the number of children that was last told
var _scene_id := 0


func _init(is_skipped: Callable) -> void:
	_operables = TickOperables.new(_variables, is_skipped)


## Values and counts of children are told only when they change.
func take() -> Dictionary:
	if not _tree.node_added.is_connected(_on_node_added):
		_tree.node_added.connect(_on_node_added)
		_arrivals.assign(TickNames.all_nodes(_tree))
	for node: Variant in _arrivals:
		if is_instance_valid(node) and node.is_inside_tree():
			_follow(node)
	_arrivals.clear()
	var scene_id := _tree.current_scene.get_instance_id() if _tree.current_scene else 0
	var view := {
		"values": _variables.take_changes(),
		"pushed": pushed_values,
		"size": [_tree.root.get_visible_rect().size.x, _tree.root.get_visible_rect().size.y],
		"is_paused": _tree.paused,
		"is_captured": TickPointer.is_captured(),
		"is_busy": _is_busy(),
		"is_new_scene": scene_id != _scene_id,
		"children": _count_children(),
		"orphans": int(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)),
	}
	_scene_id = scene_id
	_operables.add_to(view)
	return view


func _on_node_added(node: Node) -> void:
	_arrivals.append(node)


func _follow(node: Node) -> void:
	_variables.follow(node)
	_operables.follow(node)
	if node is Timer or node is AnimationPlayer:
		_clocks[node.get_instance_id()] = true
	var parent := node.get_parent()
	if parent.get_child_count() >= _LEAST_CHILDREN:
		_parents.get_or_add(parent.get_instance_id(), 0)


# Whether something is under way that will end by itself, such as a fade or an enemy's turn.
func _is_busy() -> bool:
	for tween: Tween in _tree.get_processed_tweens():
		if tween.is_running() and tween.get_loops_left() != -1:
			return true
	for id: int in _clocks.keys():
		var clock := instance_from_id(id) as Node
		if clock == null or not clock.is_inside_tree():
			_clocks.erase(id)
		elif _ends_soon(clock) and clock.can_process():
			return true
	return false


static func _ends_soon(clock: Node) -> bool:
	var timer := clock as Timer
	if timer:
		return timer.one_shot and timer.time_left > 0.0 and timer.time_left < _SHORT_TIMER
	var player := clock as AnimationPlayer
	if not (player.is_playing() and player.has_animation(player.current_animation)):
		return false
	return player.get_animation(player.current_animation).loop_mode == Animation.LOOP_NONE


func _count_children() -> Dictionary:
	var counts := {}
	for id: int in _parents.keys():
		var parent := instance_from_id(id) as Node
		if parent == null or not parent.is_inside_tree():
			_parents.erase(id)
		elif parent.get_child_count() != _parents[id]:
			_parents[id] = parent.get_child_count()
			counts[str(parent.get_path())] = _parents[id]
	return counts
