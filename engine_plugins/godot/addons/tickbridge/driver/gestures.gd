extends RefCounted
## What a hand does over several ticks. Each function takes a step of docs/protocol.md, and returns
## a problem or null. An event that is queued in one tick reaches the game before the next.

const TickAim := preload("aim.gd")
const TickClock := preload("clock.gd")
const TickControls := preload("controls.gd")
const TickCover := preload("cover.gd")
const TickFinder := preload("finder.gd")
const TickKeys := preload("../input/keys.gd")
const TickLooks := preload("looks.gd")
const TickPointer := preload("pointer.gd")
const TickProblem := preload("problem.gd")
## Ticks until the game's scripts have run once with an event that is queued now.
const UNTIL_SEEN := 2
const _TURNING_PATH := "res://addons/tickbridge/driver/turning.gd"
# A Control that is still moving after this many ticks may never rest, and is followed.
const _PATIENCE := 60
const _AT_REST := 0.25  # screen units a tick
# Areas tell of an overlap some ticks late, and games decide by them where something may drop.
const _TICKS_BEFORE_DROP := 4

## The node that the last gesture reached, or null.
var reached: Node

var _clock: TickClock
var _finder: TickFinder
var _pointer: TickPointer


func _init(clock: TickClock, finder: TickFinder, pointer: TickPointer) -> void:
	_clock = clock
	_finder = finder
	_pointer = pointer


func hold(step: Dictionary) -> Object:
	var control := TickControls.find(step)
	if control is TickProblem:
		return control
	await press_for(control, step["ticks"])
	await _clock.after(UNTIL_SEEN)
	return null


func switch(step: Dictionary) -> Object:
	var control := TickControls.find(step)
	if control is InputEventKey:
		control = TickControls.lay_out(control, step.get("physical", ""), step.get("text", ""))
	if control is TickProblem:
		return control
	_pointer.catch_up()
	control.set(&"double_click", step.get("double", false))
	if step["device"] == "pad_axis":
		for lean: float in [-1.0, 1.0]:
			if lean * step["strength"] <= 0.0 or not step["down"]:
				TickKeys.release(TickControls.find(step.merged({"strength": lean}, true)))
	if step["down"] and step["strength"] != 0.0:
		control.set(&"echo", TickKeys.is_down(control))  # A key that is held repeats.
		TickKeys.press(control)
		control.set(&"echo", false)
	else:
		TickKeys.release(control)
	return null


func type(step: Dictionary) -> Object:
	for character: String in step["text"]:
		await press_for(TickControls.character(character), 1)
	await _clock.after(UNTIL_SEEN)
	return null


func move_by(step: Dictionary) -> Object:
	var pixels := Vector2(step["pixels"][0], step["pixels"][1])
	if step["ticks"] == 0:
		_pointer.move_by(pixels)
		return null
	for _tick: int in step["ticks"]:
		_pointer.move_by(pixels / step["ticks"])
		await _clock.after(1)
	await _clock.after(1)
	return null


func point(step: Dictionary) -> Object:
	var to := Vector2(step["position"][0], step["position"][1])
	if not _pointer.is_at(to):  # A game may take any motion for the start of a drag.
		_pointer.move_to(to)
	return null


func hover(step: Dictionary) -> Object:
	var spot := await reach(step, TickAim.TickNeed.UNCOVERED)
	await _clock.after(1)
	return spot as TickProblem


func click(step: Dictionary) -> Object:
	var button := TickControls.mouse_button(step["button"])
	if button is TickProblem:
		return button
	var is_wheel: bool = "wheel" in step["button"].to_lower()
	var spot := await reach(
		step, TickAim.TickNeed.UNCOVERED if is_wheel else TickAim.TickNeed.ENABLED
	)
	if spot is TickProblem:
		return spot
	for index: int in step["count"]:
		if index > 0:
			await _clock.after(1)
		button.set(&"double_click", index % 2 == 1 and not is_wheel)
		await press_for(button, 0 if is_wheel else step["ticks"])
	await _clock.after(UNTIL_SEEN)
	return null


func tap(step: Dictionary) -> Object:
	var spot := await reach(step, TickAim.TickNeed.ENABLED, false)
	if spot is TickProblem:
		return spot
	for index: int in step["count"]:
		if index > 0:
			await _clock.after(1)
		_pointer.touch(0, spot.get(&"point"), index % 2 == 1)
		await _clock.after(step["ticks"])
		_pointer.lift(0)
	await _clock.after(UNTIL_SEEN)
	return null


func touch(step: Dictionary) -> Object:
	if step["position"] == null:
		_pointer.lift(step["finger"])
	else:
		_pointer.touch(step["finger"], Vector2(step["position"][0], step["position"][1]))
	return null


func drag(step: Dictionary) -> Object:
	var by_touch: bool = step["touch"]
	var button := TickControls.mouse_button(step["button"])
	var start := button
	if button is not TickProblem:
		start = await reach(step, TickAim.TickNeed.ENABLED, not by_touch)
	if start is TickProblem:
		return start
	var from: Vector2 = start.get(&"point")
	var move := _pointer.move_to
	# Picking a card up may renumber the others, so the end is chosen before, if it is there yet.
	var end := TickAim.choose(_finder, step["to"], TickAim.TickNeed.VISIBLE, false)
	if by_touch:
		move = func(to: Vector2) -> void: _pointer.touch(0, to)
		move.call(from)
	else:
		TickKeys.press(button)
	await _clock.after(1)
	if end is TickProblem:
		const DRAG_THRESHOLD := Vector2(0, -16)
		from += DRAG_THRESHOLD
		move.call(from)
		end = await _clock.until(
			step["timeout"], _choose.bind(step["to"], TickAim.TickNeed.VISIBLE)
		)
	for tick: int in 0 if end is TickProblem else step["ticks"] + _TICKS_BEFORE_DROP:
		end = _follow(end, step["to"]["position"])
		move.call(from.lerp(end.get(&"point"), minf((tick + 1.0) / step["ticks"], 1.0)))
		await _clock.after(1)
	_pointer.lift(0)
	TickKeys.release(button)
	await _clock.after(UNTIL_SEEN)
	return end as TickProblem


## Presses now, and queues the release after that many ticks.
func press_for(control: InputEvent, ticks: int) -> void:
	_pointer.catch_up()
	TickKeys.press(control)
	if ticks > 0:
		await _clock.after(ticks)
	_pointer.catch_up()
	TickKeys.release(control)


## Waits until the step's target can take input, and has the pointer on it. A spot or a problem.
func reach(step: Dictionary, need: TickAim.TickNeed, hovers: bool = true) -> Object:
	var deadline: int = Engine.get_physics_frames() + step["timeout"]
	var last: TickAim.TickSpot = null
	var moving_ticks := 0
	if step["target"].is_empty() and step["position"] == null:
		return TickAim.TickSpot.new(null, _pointer.get_position())
	if hovers and TickPointer.is_captured() and not step["target"].is_empty():
		var node: Object = await _clock.until(
			step["timeout"], _find_while_captured.bind(step["target"])
		)
		if node != null:
			reached = node as Node
			var turning: Object = load(_TURNING_PATH).new(_clock, _pointer)
			return (
				node
				if node is TickProblem
				else await turning.turn_to(node, step["position"], deadline)
			)
	while true:
		var is_last := Engine.get_physics_frames() >= deadline
		var found := _choose(is_last, step, TickAim.TickNeed.PLACED if step["force"] else need)
		var spot := found as TickAim.TickSpot
		if spot == null and is_last:
			return found
		if spot == null:
			_scroll_into_view(step["target"])
		elif last != null and is_same(last.node, spot.node):
			var has_moved := last.point.distance_to(spot.point) > _AT_REST
			moving_ticks += 1
			if not has_moved or spot.node is not Control or moving_ticks > _PATIENCE or is_last:
				if has_moved and hovers:
					_pointer.move_to(spot.point)
				reached = spot.node
				return spot
		if spot != null and hovers:
			_pointer.move_to(spot.point)
		last = spot
		await _clock.after(1)
	return null


func _choose(is_last: bool, place: Dictionary, need: TickAim.TickNeed) -> Object:
	return TickAim.choose(_finder, place, need, is_last)


# Null once the game lets the mouse go.
func _find_while_captured(is_last: bool, target: Array) -> Object:
	if not TickPointer.is_captured():
		return null
	var node := _finder.find_one(target, is_last)
	if node is TickProblem:
		return node
	if not TickLooks.is_visible(node):
		return TickProblem.new("%s is hidden" % node.get(&"name"))
	if not node.is_class("Node3D"):
		return TickProblem.new("the mouse is captured, so it can only aim at a 3D node")
	return node


func _scroll_into_view(target: Array) -> void:
	var control := _finder.find_one(target, false) as Control
	var parent := control.get_parent() if control and control.is_visible_in_tree() else null
	while parent is Control:
		if parent is ScrollContainer:
			parent.call(&"ensure_control_visible", control)
		parent = parent.get_parent()


static func _follow(spot: TickAim.TickSpot, offset: Variant) -> TickAim.TickSpot:
	if not is_instance_valid(spot.node) or not spot.node.is_inside_tree():
		return spot
	var now := TickAim.on_node(spot.node, offset, TickAim.TickNeed.PLACED, null)
	return now if now is TickAim.TickSpot else spot
