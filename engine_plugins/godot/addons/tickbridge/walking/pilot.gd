extends RefCounted
## Takes one `steer` step: it steers the player through a burst of moves with real input, and
## gathers the trail. So the search needs one round trip for seconds of play.
##
## `tickbridge.testing.walking.moves` describes the plan, and `pilot` there does the same for a game
## that is played through its agent.

const TickPlayerFinder := preload("../input/player_finder.gd")
const TickClock := preload("../driver/clock.gd")
const TickControls := preload("../driver/controls.gd")
const TickKeys := preload("../input/keys.gd")
const TickPointer := preload("../driver/pointer.gd")
const TickProblem := preload("../driver/problem.gd")
const TickTracker := preload("tracker.gd")
# In decisions:
const _LONGEST_LANDING := 30
const _BLOCKED := 2
const _NO_NEARER := 5
# In strides:
const _STANDSTILL := 0.08
const _TELEPORT := 8.0
const _SAME_HEIGHT := 0.001  # in the game's units
const _LOYALTY := 0.04  # of a heading's fit, by which the one that is held is preferred

var _tracker: TickTracker
var _clock: TickClock
var _pointer: TickPointer
var _plan: Dictionary
var _events := {}  # by control
var _stride := 0.0
var _start := 0  # the tick
var _held := 0
var _heading := 0
var _turns := false
var _decisions := 0
var _way := Vector3.ZERO  # of the last decision
var _has_decided := false
var _is_over := false
var _samples := PackedFloat64Array()


func _init(tracker: TickTracker, clock: TickClock, pointer: TickPointer) -> void:
	_tracker = tracker
	_clock = clock
	_pointer = pointer


func steer(step: Dictionary) -> Array:
	_plan = JSON.parse_string(step["plan"])
	_stride = _plan["stride"]
	_decisions = floori(float(step["ticks"]) / _tracker.period)
	_start = _tracker.get_tick()
	_tracker.look()
	_tracker.add_sample(_samples, 0)
	var first_level := _tracker.level
	var found := _survey()
	var begun := 0
	var has_failed := false
	_is_over = _tracker.player == null
	for move: Dictionary in _plan["moves"]:
		if _is_over or has_failed:
			break
		begun += 1
		has_failed = not await _make(move) and move["must_arrive"]
	for _decision: int in _LONGEST_LANDING:
		if _is_over or _stands():
			break
		await _decide(_heading)
	_hold(0)
	var more := {"first_scene": first_level, "begun": begun, "has_failed": has_failed}
	return _tracker.report(_samples, more) + [found.to_byte_array()]


func _survey() -> PackedFloat32Array:
	var found := PackedFloat32Array()
	var survey: Variant = _plan["survey"]
	if survey == null or _tracker.player == null:
		return found
	var side: int = survey["columns"]
	for corner: Array in survey["corners"]:
		for x: int in side:
			for z: int in side if _tracker.player is Node3D else 1:
				var middle: Vector3 = _vector(corner) + Vector3(x, 0, z) * survey["spacing"]
				_tracker.floors.add_column(middle, survey["half_height"], found)
	return found


# Returns whether the player has arrived.
func _make(move: Dictionary) -> bool:
	if move["goal"] == null:
		_heading = 0
		for buttons: float in move["buttons"]:
			await _decide(int(buttons))
		return true
	var goal := _vector(move["goal"])
	var thing: Variant = _tracker.touches.untouched.get(move["touch"])
	var may_jump: bool = not move["buttons"].is_empty()
	var takeoff: float = move["takeoff"]
	var nearest := INF
	var idle := 0
	var blocked := 0
	var last_decision: int = _decisions - move["limit"]
	while not _is_over and _decisions > last_decision:
		if _is_touched(move, thing):
			return true
		goal = TickPlayerFinder.place_of(thing) if thing else goal
		var apart := goal - _tracker.place
		var distance := _level(apart).length()
		if not thing and distance <= move["within"] and _is_level_with(apart, move):
			return true
		idle = 0 if apart.length() < nearest - _STANDSTILL * _stride or _turns else idle + 1
		nearest = minf(nearest, apart.length())
		var is_stalled := blocked >= _BLOCKED or idle >= _NO_NEARER
		if (
			may_jump
			and _stands()
			and (is_stalled or distance <= takeoff or _is_at_edge(move, apart))
		):
			await _jump(move, goal, thing)
			may_jump = goal.distance_to(_tracker.place) < nearest - _stride
			takeoff = minf(takeoff, _level(goal - _tracker.place).length() / 2.0)
			idle = 0 if may_jump else _NO_NEARER - _BLOCKED
			blocked = 0
		elif is_stalled and (_stands() or idle > _LONGEST_LANDING):
			return false
		else:
			if blocked and _way.is_zero_approx():  # A game of tiles may want a press for each.
				await _decide(0)
			await _decide(int(move["hold"]) | _choose_keys(apart, move))
			var is_still := _level(_way).length() < _STANDSTILL * _stride and not _turns
			blocked = blocked + 1 if is_still else 0
	return _is_touched(move, thing)


# Presses the move's buttons, and steers until the player has landed.
func _jump(move: Dictionary, goal: Vector3, thing: Variant) -> void:
	var buttons: Array = move["buttons"]
	var has_flown := false
	for index: int in buttons.size() + _LONGEST_LANDING:
		var keys := int(move["hold"]) | (int(buttons[index]) if index < buttons.size() else 0)
		# Past a coin in the air, the way on is likelier to have a floor than the way back.
		if _is_touched(move, thing) and move["lead"] == 0.0:
			keys |= _heading
		elif index >= move["steers_from"]:
			keys |= _choose_keys(goal - _tracker.place, move)
		await _decide(keys)
		if _is_over or (_stands() and (has_flown or index + 1 >= buttons.size())):
			return
		has_flown = has_flown or not _stands()


func _is_touched(move: Dictionary, thing: Variant) -> bool:
	return typeof(thing) == TYPE_OBJECT and not _tracker.touches.untouched.has(move["touch"])


func _is_level_with(apart: Vector3, move: Dictionary) -> bool:
	var is_near: bool = _plan["is_flat"] or absf(apart.y) <= maxf(move["within"], 1.5 * _stride)
	return _stands() and (is_near or not move["must_arrive"])


func _is_at_edge(move: Dictionary, apart: Vector3) -> bool:
	var ahead := Vector3(_way.x, 0.0, _way.z)
	if _plan["is_flat"] or not move["jumps_gaps"] or ahead.dot(apart) <= 0.0:
		return false
	return _tracker.floors.ends_within(ahead)


func _choose_keys(apart: Vector3, move: Dictionary) -> int:
	var wish := _level(apart - _way * move["lead"])
	var held := _heading
	_heading = 0
	_turns = false
	if wish.length() < _stride / 4.0:
		return 0
	if _plan["frame"] != "world" and not _is_over:
		wish = wish.rotated(-_tracker.get_angle(_plan["frame"] == "camera"))
	var best := 0.3
	for heading: Array in _plan["headings"]:
		var fit := Vector2(heading[1], heading[2]).dot(wish.normalized())
		fit += _LOYALTY if int(heading[0]) == held else 0.0
		if fit > best:
			best = fit
			_heading = int(heading[0])
	for turn: Array in _plan["turns"]:
		var forward: Array = _plan["headings"][0]
		if Vector2(forward[1], forward[2]).angle_to(wish) / turn[1] > 0.7:
			_turns = best < 0.9
			return _heading | int(turn[0])
	return _heading


func _decide(keys: int) -> void:
	if _is_over:
		return
	var before := [_tracker.place, _tracker.life, _tracker.level, _tracker.whereabouts]
	_hold(keys)
	await _clock.after(_tracker.period)
	_tracker.look()
	_tracker.add_sample(_samples, keys)
	var way: Vector3 = _tracker.place - before[0]
	var has_jumped := _stride > 0.0 and way.length() > 3.0 * _way.length() + _TELEPORT * _stride
	var has_left: bool = _tracker.whereabouts > before[3] and not _rises(way)
	var has_changed: bool = _tracker.life != before[1] or _tracker.level != before[2]
	_way = way
	_has_decided = true
	_decisions -= 1
	_is_over = _tracker.player == null or has_jumped or has_left or has_changed or _decisions <= 0


# The hub hears of each decision at once. So it has the route and the place even after a crash.
func _hold(keys: int) -> void:
	var controls: Array = _plan["controls"]
	var looks := keys & int(_plan["looks"])
	var place := PackedFloat32Array([_tracker.place.x, _tracker.place.y, _tracker.place.z])
	var text := "%d %d" % [_tracker.get_tick() - _start, keys]
	_tracker.tell(TickTracker.PREFIX + "held", text, "", place.slice(0, _tracker.dimensions))
	var changed := (keys ^ _held) & ~int(_plan["looks"]) | looks
	_held = keys
	for index: int in controls.size() if changed else 0:
		if not changed & 1 << index:
			continue
		_pointer.catch_up()
		if looks & 1 << index:
			_pointer.move_by(Vector2(float(controls[index][1]), 0.0))
		elif _get_event(index) is not TickProblem:
			(TickKeys.press if keys & 1 << index else TickKeys.release).call(_get_event(index))


func _get_event(index: int) -> Object:
	if not _events.has(index):
		var control: Array = _plan["controls"][index]
		_events[index] = TickControls.find(
			{"device": control[0], "name": control[1], "strength": 1.0}
		)
	return _events[index]


func _stands() -> bool:
	return (
		_plan["is_flat"] or _tracker.is_on_floor or (_has_decided and absf(_way.y) < _SAME_HEIGHT)
	)


func _rises(way: Vector3) -> bool:
	return not _plan["is_flat"] and way.y * _plan["up"] > 0.0


func _level(way: Vector3) -> Vector2:
	return Vector2(way.x, way.y if _plan["is_flat"] else way.z)


static func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2] if numbers.size() > 2 else 0.0)
