extends "launched_agent.gd"
## What `tickbridge explore` drives. Beside the place it observes the player's situation, the number
## of its life and the number of buttons. After the game's actions it has a branch that clicks.

enum TickWhereabouts { INSIDE, OFF_AN_OPEN_MAP, OUT_OF_THE_WORLD }

const Extent := preload("extent.gd")
const Names := preload("names.gd")
const Pointer := preload("pointer.gd")
const TickSkips := preload("skips.gd")
const TickTouches := preload("touches.gd")

const _HASH_BITS := 0xFFFFFF  # that a float holds exactly
const _MARGIN := 2.0  # around the world, in the player's sizes

var skips := TickSkips.new()

var _touches: TickTouches
var _screen := TickOwnSensor.new("screen", 2, _write_screen)
var _scene_id := 0
var _lives := 0
var _clicks := 0
var _world := Extent.TickWorld.new()
var _player_size := 0.0
var _last_player: Node
var _last_place := Vector3.ZERO
var _was_outside := false
var _buttons_in_play := 0
var _labels: Array[Node] = []
var _ending := RegEx.create_from_string(
	(
		"(?i)game over|you('ve| have| are)? (win|won|lose|lost|died|dead)|victory|congratulations"
		+ "|(level|stage) (complete|clear)|the end|thanks for playing|try again"
	)
)


func _init(player: String, reach: PackedStringArray) -> void:
	super()
	behavior = "explorer"
	_finder.wanted = player
	_touches = TickTouches.new(reach)
	add_child(TickOwnSensor.new("situation", 5, _write_situation))
	add_child(_screen)
	add_child(_touches)
	add_child(skips)
	_buttons.is_skipped = skips.has


func _enter_tree() -> void:
	get_tree().node_added.connect(_note_label)
	for node: Node in Names.all_nodes(get_tree()):
		_note_label(node)


## What the hub tells a person about the player.
func survey() -> Dictionary:
	var player := find_player()
	return {
		"player": Names.path_of(player) if player else "",
		"rivals": _finder.rivals,
		"candidates": _finder.list_candidates(get_tree()),
	}


func _act(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	skips.unbind_actions()
	super(continuous, discrete)
	if discrete[-1] != 0:
		var point := Pointer.aim(discrete[-1], _buttons.usable(), _clicks, get_tree().root)
		_clicks += 1
		if _may_click(point):
			Pointer.click(point, get_tree().root)


func _may_click(point: Vector2) -> bool:
	return not skips.has_control_at(point)


func _choose_actions() -> void:
	pass  # They are given, and none means none.


func _branches() -> PackedInt32Array:
	return super() + PackedInt32Array([Pointer.CHOICES])


func _tickbridge_name_actions() -> void:
	super()
	_tickbridge_link.add_action_name("tickbridge.click", true, Pointer.CHOICES)


func _note_label(node: Node) -> void:
	if node is Label or node is RichTextLabel or node is Label3D:
		_labels.append(node)


func _write_situation(writer: ObservationWriter) -> void:
	var player := find_player()
	if player != null and player != _last_player:
		_meet(player)
	var plays := player != null and _is_in_play(player)
	var stands: bool = plays and player.has_method(&"is_on_floor") and player.call(&"is_on_floor")
	var stage := _note_scene()
	var has_rivals := player == null and _lives > 0 and not _finder.rivals.is_empty()
	_touches.update(player if plays else null, has_rivals)
	writer.add_bool(plays)
	writer.add_bool(stands)
	writer.add_int(_locate(player) if plays and not stands else TickWhereabouts.INSIDE)
	writer.add_int(stage)
	writer.add_int((_touches.progress if plays else _hash_buttons()) & _HASH_BITS)
	_last_place = _place


func _write_screen(writer: ObservationWriter) -> void:
	writer.add_int(_lives)
	writer.add_int(_buttons.usable().size())


# Returns the number that stands for the scene's file.
func _note_scene() -> int:
	var scene := get_tree().current_scene
	var file := scene.scene_file_path if scene else ""
	var stage := file.hash() & _HASH_BITS
	if scene != null and scene.get_instance_id() != _scene_id:
		_scene_id = scene.get_instance_id()
		_begin_scene()
		get_parent().call(&"report_event", "tickbridge.scene", "%d %s" % [stage, file])
	return stage


func _begin_scene() -> void:
	_touches.begin_scene()


func _meet(player: Node) -> void:
	_lives += 1
	_last_player = player
	_player_size = Extent.size_of(player)
	_world = Extent.TickWorld.new()
	_was_outside = false
	_buttons_in_play = _buttons.usable().size()


# A player who stands still before new buttons, or before words that end a game, is not stuck.
func _is_in_play(player: Node) -> bool:
	if not (player.call(&"is_visible_in_tree") and player.can_process()):
		return false
	var buttons := _buttons.usable().size()
	if not _place.is_equal_approx(_last_place):
		_buttons_in_play = buttons
		return true
	_labels = _labels.filter(func(label: Variant) -> bool: return is_instance_valid(label))
	return buttons <= _buttons_in_play and not _labels.any(_shows_ending)


func _shows_ending(label: Node) -> bool:
	return label.call(&"is_visible_in_tree") and _ending.search(str(label.get(&"text"))) != null


func _locate(player: Node) -> TickWhereabouts:
	var margin := _MARGIN * _player_size
	var is_outside := not _world.has_point(_place, margin)
	# Worlds grow, so it is measured again each time that the player seems to leave it.
	if is_outside and not _was_outside:
		_world = Extent.measure_world(player)
		is_outside = not _world.has_point(_place, margin)
	_was_outside = is_outside
	if not is_outside or _world.is_empty:
		return TickWhereabouts.INSIDE
	return (
		TickWhereabouts.OUT_OF_THE_WORLD if _world.has_solids else TickWhereabouts.OFF_AN_OPEN_MAP
	)


# Where there is no player, another set of buttons is progress.
func _hash_buttons() -> int:
	var names := ""
	for button: BaseButton in _buttons.usable():
		names += "" if "@" in button.name else str(button.name)
	return names.hash()
