extends RefCounted
## One run through a list of steps. Dropping it stops the run.

const TickClock := preload("clock.gd")
const TickConditions := preload("conditions.gd")
const TickFinder := preload("finder.gd")
const TickGestures := preload("gestures.gd")
const TickMembers := preload("members.gd")
const TickPointer := preload("pointer.gd")
const TickProblem := preload("problem.gd")
const TickValues := preload("values.gd")
const _FORMS_PATH := "res://addons/tickbridge/driver/forms.gd"
const _WALKER_PATH := "res://addons/tickbridge/driver/walker.gd"
const _GESTURES := [
	"hold", "switch", "type", "move_by", "point", "hover", "click", "tap", "touch", "drag"
]

var clock := TickClock.new()
var is_finished := false
## The physics frame in which each step began.
var starts: Array[int] = []
## The last step's plain result, or its problem.
var result: Variant = null

var _finder: TickFinder
var _conditions: TickConditions
var _gestures: TickGestures
var _forms: RefCounted


func _init(finder: TickFinder, conditions: TickConditions, pointer: TickPointer) -> void:
	_finder = finder
	_conditions = conditions
	_gestures = TickGestures.new(clock, finder, pointer)


## A step's `tick` counts from [param first_frame].
func run(steps: Array, first_frame: int) -> void:
	for step: Dictionary in steps:
		var early: int = first_frame + step["tick"] - Engine.get_physics_frames()
		if early > 0:
			await clock.after(early)
		starts.append(Engine.get_physics_frames())
		result = await _take(step)
		if result is TickProblem:
			break
	is_finished = true


func _take(step: Dictionary) -> Variant:
	var kind: String = step["do"]
	var taken: Variant = null
	if kind in _GESTURES:
		taken = await _gestures.call(kind, step)
	elif kind in ["fill", "select"]:
		_forms = load(_FORMS_PATH).new(clock, _finder, _gestures)
		taken = await _forms.call(kind, step)
	elif kind in ["walk_to", "steer"]:
		taken = await load(_WALKER_PATH).take(step, clock, _finder)
	elif kind in ["write", "call"]:
		taken = TickValues.new().convert(_use_member(step))
	elif kind in ["wait", "listen"]:
		var attempt := _conditions.check if kind == "wait" else _conditions.listen
		taken = await clock.until(step["timeout"], attempt.bind(step))
	elif kind != "advance":
		taken = TickProblem.new('there is no step "%s"' % kind).final()
	elif step["ticks"] > 0:
		await clock.after(step["ticks"])
	return taken


func _use_member(step: Dictionary) -> Variant:
	var is_write: bool = step["do"] == "write"
	var node := _finder.find_one(step["target"])
	var given: Variant = _with_nodes(step["value" if is_write else "arguments"])
	if node is TickProblem or given is TickProblem:
		return node if node is TickProblem else given
	if is_write:
		return TickMembers.write(node, step["property"], given)
	return TickMembers.call_method(node, step["method"], given)


# Puts a node in place of each {"$target": target}.
func _with_nodes(value: Variant) -> Variant:
	if value is Dictionary and value.has("$target"):
		return _finder.find_one(value["$target"])
	if value is Array:
		for index: int in value.size():
			value[index] = _with_nodes(value[index])
			if value[index] is TickProblem:
				return value[index]
	return value
