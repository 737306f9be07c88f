extends RefCounted
## Changes a Sync node's script, before its `_ready` can sleep, dial a trainer or load a model.
## The new script is a subclass, which keeps the type and the members that a game refers to.

const TickScriptSwap := preload("script_swap.gd")
# What Sync's `_initialize` calls to reach its trainer, change the speed and seed the game. Older
# copies of the addon lack some.
const _SILENT_STEPS := {
	&"connect_to_server": "return true",
	&"_handshake": "pass",
	&"_send_env_info": "pass",
	&"_get_speedup": "return 1.0",
	&"_set_seed": "pass",
	&"_initialize_inference_agents": "pass",
	&"_initialize_demo_recording": "pass",
}
# The driver initializes it once. A call of `_initialize` only says that the game is ready for that.
const _INITIALIZE_ONCE := """signal _tickbridge_asked
var _tickbridge_was_asked := false
func _initialize():
	_tickbridge_was_asked = true
	_tickbridge_asked.emit()
func _tickbridge_initialize(): super._initialize()
"""


static func _can_initialize(sync: Node) -> bool:
	return sync.has_method(&"_initialize") and sync.has_method(&"connect_to_server")


static func has_own_ready(sync: Node, addons_script: Script) -> bool:
	var script: Script = sync.get_script()
	return _overrides(script, addons_script, &"_ready")


## [param addons_script] is the node's script, or that base of it which the addon has.
static func silence(sync: Node, addons_script: Script, runtime: TickRuntime) -> void:
	var base: Script = sync.get_script()
	while TickScriptSwap.lacks_file(base) and base != addons_script:
		var text := "%s: its built-in script is not run under a hub. Save it as a file."
		runtime.report_warning(text % sync.get_path())
		base = base.get_base_script()
	if _overrides(base, addons_script, &"_physics_process"):
		var text := "%s: its own _physics_process() is not run under a hub. Move it to a child."
		runtime.report_warning(text % sync.get_path())
	var source := 'extends "%s"\n' % base.resource_path.json_escape()
	source += "func _physics_process(_delta): pass\n"
	if not (_can_initialize(sync) and _overrides(base, addons_script, &"_ready")):
		source += "func _ready(): pass\n"
	if _can_initialize(sync):
		source += _INITIALIZE_ONCE
		for step: StringName in _SILENT_STEPS.keys().filter(sync.has_method):
			source += "func %s(): %s\n" % [step, _SILENT_STEPS[step]]
	var silent := GDScript.new()
	silent.source_code = source
	if silent.reload() == OK:
		TickScriptSwap.change(sync, silent)
	else:
		runtime.report_error("%s cannot be extended. Fix its errors." % base.resource_path)


# A script lists its own methods and its bases'.
static func _overrides(script: Script, base: Script, method: StringName) -> bool:
	var is_named := func(entry: Dictionary) -> bool: return entry["name"] == method
	var in_base := base.get_script_method_list().filter(is_named).size()
	return script.get_script_method_list().filter(is_named).size() > in_base
