extends RefCounted
## Checks what a wait waits for, and listens to signals for it.

const TickFinder := preload("finder.gd")
const TickLooks := preload("looks.gd")
const TickMembers := preload("members.gd")
const TickNames := preload("../input/names.gd")
const TickProblem := preload("problem.gd")
const TickValues := preload("values.gd")
const _HOOKS_PATH := "res://addons/tickbridge/input/signal_hooks.gd"
const _MOST_SHOWN := 300  # characters of a value in a message


class TickListener:
	var count: int  # of the signal's arguments
	var arguments: Variant = null  # of its first emission

	func hear(
		a: Variant = null,
		b: Variant = null,
		c: Variant = null,
		d: Variant = null,
		e: Variant = null,
		f: Variant = null
	) -> void:
		if arguments == null:
			arguments = TickValues.new().convert([a, b, c, d, e, f].slice(0, count))


var _finder: TickFinder
var _listeners := {}  # by the number that the client gave each


func _init(finder: TickFinder) -> void:
	_finder = finder


## A problem, or null once it listens.
func listen(is_last: bool, step: Dictionary) -> Object:
	const MOST_ARGUMENTS := 6
	var node := _finder.find_one(step["target"], is_last)
	if node is TickProblem:
		return node
	if not node.has_signal(step["signal"]):
		var names := node.get_signal_list().map(
			func(each: Dictionary) -> String: return each["name"]
		)
		var text := '%s has no signal "%s"' % [TickNames.path_of(node), step["signal"]]
		return TickProblem.new(text).among(step["signal"], names).final()
	var listener := TickListener.new()
	listener.count = load(_HOOKS_PATH).count_arguments(node, step["signal"])
	var unheard := listener.count - MOST_ARGUMENTS
	node.connect(step["signal"], listener.hear.unbind(unheard) if unheard > 0 else listener.hear)
	_listeners[step["listener"]] = listener
	return null


## What was found if the condition holds, and otherwise a problem that says what was found.
func check(is_last: bool, step: Dictionary) -> Variant:
	if step["subject"] == "signal":
		var listener: TickListener = _listeners.get(step["value"])
		if listener == null or listener.arguments == null:
			return TickProblem.new("it was not emitted")
		_listeners.erase(step["value"])
		return listener.arguments
	var found: Variant = _observe(step, is_last)
	if found is TickProblem or _holds(found, step) != step["negated"]:
		return found
	return _explain(found, step) if is_last else TickProblem.new("")


func _observe(step: Dictionary, is_last: bool) -> Variant:
	var target: Array = step["target"]
	match step["subject"]:
		"scene":
			var scene := (Engine.get_main_loop() as SceneTree).current_scene
			return scene.get_scene_file_path() if scene else TickProblem.new("there is no scene")
		"count":
			return _finder.find(target).size()
		"visible":
			return _finder.find(target).any(TickLooks.is_visible)
	var node := _finder.find_one(target, is_last)
	return node if node is TickProblem else _observe_node(node, step)


func _explain(found: Variant, step: Dictionary) -> TickProblem:
	var subject: String = step["subject"]
	if subject in ["count", "visible"]:
		var nodes := _finder.find(step["target"])
		if nodes.is_empty():
			return _finder.explain_none(step["target"], true)
		var state := "%d match" % found if subject == "count" else "visible" if found else "hidden"
		return TickProblem.new("%s: %s" % [state, TickFinder.list_paths(nodes)])
	var shown := JSON.stringify(found, "", false).left(_MOST_SHOWN)
	if subject == "scene":
		return TickProblem.new("the scene is " + shown)
	var path := TickNames.path_of(_finder.find_one(step["target"]))
	var what: String = step["property"] if subject == "property" else subject
	return TickProblem.new("%s of %s is %s" % [what, path, shown])


static func _observe_node(node: Node, step: Dictionary) -> Variant:
	match step["subject"]:
		"enabled":
			return TickLooks.is_enabled(node)
		"focused":
			return node is Control and node.call(&"has_focus")
		"text":
			return TickLooks.text_of(node)
	return TickMembers.read_plain(node, step["property"])


static func _holds(found: Variant, step: Dictionary) -> bool:
	var wanted: Variant = step["value"]
	match step["test"]:
		"equals":
			return TickValues.are_equal(found, wanted, step["tolerance"])
		"contains":
			return found.contains(wanted)
		"ends_with":
			return found.ends_with(wanted)
		"matches":
			var pattern: Object = ClassDB.instantiate(&"RegEx")
			pattern.call(&"compile", wanted)
			return found is String and pattern.call(&"search", found) != null
	if not TickValues.is_number(found):
		return step["negated"]  # Neither the comparison nor its opposite holds.
	return (
		("above" not in wanted or found > wanted["above"])
		and ("at_least" not in wanted or found >= wanted["at_least"])
		and ("below" not in wanted or found < wanted["below"])
		and ("at_most" not in wanted or found <= wanted["at_most"])
	)
