extends RefCounted
## Connects functions to signals that are named as "NODE:signal", on nodes that come later too.

const Names := preload("names.gd")
const SceneReset := preload("scene_reset.gd")

static var _ever_found: Dictionary = {}  # the sources that need no warning, or have had it

var _sources := PackedStringArray()
var _listeners: Array[TickSignalListener] = []


# Godot lets a game emit more arguments than its signal declares, so this takes any number.
class TickSignalListener:
	const MOST_ARGUMENTS := 6

	var function: Callable

	func hear(
		_a: Variant = null,
		_b: Variant = null,
		_c: Variant = null,
		_d: Variant = null,
		_e: Variant = null,
		_f: Variant = null
	) -> void:
		function.call()


## misspellings.gd reports a source that is not of that form.
func add(source: String, function: Callable) -> void:
	if source.get_slice_count(":") == 2:
		_sources.append(source)
		_listeners.append(TickSignalListener.new())
		_listeners[-1].function = function


func watch(tree: SceneTree) -> void:
	if _sources.is_empty() or tree.node_added.is_connected(_hook):
		return
	tree.node_added.connect(_hook)
	for node: Node in Names.all_nodes(tree):
		_hook(node)


## Call it after an episode: until then, the node may yet be spawned.
func warn_of_unused() -> void:
	for source: String in _sources:
		if not _ever_found.has(source) and SceneReset.bridge() != null:
			_ever_found[source] = true
			var text := "TickInputAgent: no node that matches '%s' had a signal '%s'. Check both."
			SceneReset.bridge().call(&"report_warning", text % Array(source.split(":")))


func _hook(node: Node) -> void:
	for index: int in _sources.size():
		var source := _sources[index]
		var signal_name := source.get_slice(":", 1).strip_edges()
		if not node.has_signal(signal_name):
			continue
		if Names.matches(node, source.get_slice(":", 0).strip_edges()):
			_ever_found[source] = true
			var function: Callable = _listeners[index].hear
			var surplus := count_arguments(node, signal_name) - TickSignalListener.MOST_ARGUMENTS
			if surplus > 0:
				function = function.unbind(surplus)
			if not node.is_connected(signal_name, function):
				node.connect(signal_name, function)


static func count_arguments(node: Node, signal_name: String) -> int:
	for entry: Dictionary in node.get_signal_list():
		if entry["name"] == signal_name:
			var arguments: Array = entry["args"]
			return arguments.size()
	return 0
