extends Node
## Plays the JSON plan in the first user argument: {"nodes": [...], "cues": {CUE: [EXPRESSION]}}.
##
## A cue is a moment, such as "3" for tick 3's scripts, or "A.act@3". Ticks count from 0.

var tick := 0
var main: Node
var _plan: Dictionary = JSON.parse_string(OS.get_cmdline_user_args()[0])


# This comes before the bridge exists.
func _init() -> void:
	cue("boot")


func _ready() -> void:
	process_mode = Node.PROCESS_MODE_ALWAYS
	TickBridge.hub_connected.connect(cue.bind("connected"))
	TickBridge.hub_disconnected.connect(cue.bind("disconnected"))
	TickBridge.reset_requested.connect(cue.bind("reset"))


func _physics_process(_delta: float) -> void:
	cue(str(tick))
	tick += 1


func build(scene: Node) -> void:
	main = scene
	for description: Dictionary in _plan["nodes"]:
		spawn(description)


func spawn(description: Dictionary, parent: Node = main) -> void:
	var script: GDScript = load("res://%s.gd" % description["script"])
	var made: Node = script.new()
	for property: String in description:
		if property not in ["script", "children"]:
			made.set(property, description[property])
	for child: Dictionary in description.get("children", []):
		spawn(child, made)
	parent.add_child(made)


func cue(moment: String) -> void:
	for key: String in [moment, "%s@%d" % [moment, tick]]:
		for text: String in _plan["cues"].get(key, []):
			_run(text)


func node(node_name: String) -> Node:
	return main.find_child(node_name, true, false)


func defer(text: String) -> void:
	_run.call_deferred(text)


## Tells a test that cannot read this game's output that it has come this far.
func leave_mark(folder: String) -> void:
	FileAccess.open(folder.path_join(str(OS.get_process_id())), FileAccess.WRITE)


func _run(text: String) -> void:
	var expression := Expression.new()
	expression.parse(text, ["bridge", "engine", "os"])
	expression.execute([TickBridge, Engine, OS], self)
	if expression.has_execute_failed():
		TickBridge.report_error("The cue failed: " + text)
