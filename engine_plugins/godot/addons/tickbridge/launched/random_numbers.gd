extends RefCounted
## Keeps the global generator's numbers the same in every run, with a renderer or without.
##
## Renderers take numbers from the game's own generator: one as each GPU particles node is made,
## and one for each picture with depth of field.

const TickAudit := preload("audit.gd")
const _BEFORE_TREE := (
	"The random numbers at %s:%d are drawn after GPU particles were made and before those entered"
	+ " the tree, so they differ between a headless game and one that draws. Draw them earlier or"
	+ " later."
)
const _BLUR := (
	"%s: Depth of field takes from the global random numbers for each picture, so they differ"
	+ " between a headless game and one that draws. Turn it off, or give the game's logic a"
	+ " RandomNumberGenerator that is seeded with TickBridge.get_seed()."
)
const _LATE_BRIDGE := (
	"%s: This autoload is made before TickBridge, so the run's seed does not reach its variables"
	+ " and its _init. Move TickBridge to the top in Project Settings > Globals, as"
	+ " `tickbridge install` does."
)

var _bridge: Node
var _audit: TickAudit
var _is_headless := DisplayServer.get_name() == "headless"
var _has_fresh_particles := false
var _checked := {}


func _init(bridge: Node, audit: TickAudit) -> void:
	_bridge = bridge
	_audit = audit
	bridge.ready.connect(_check_autoload_order)


## Call it for each node that enters the tree.
func watch(node: Node) -> void:
	if node.is_node_ready():
		return
	if _has_fresh_particles:
		_check_variables(node)
	if node is GPUParticles2D or node is GPUParticles3D:
		_follow_particles(node)
	elif node is Camera3D or node is WorldEnvironment:
		_check_blur(node)


# Nothing tells when a node is made, so a headless game catches up as the node enters the tree.
func _follow_particles(particles: Node) -> void:
	if _is_headless and &"use_fixed_seed" in particles:  # Godot 4.3 takes no number here.
		randi()
	if not _has_fresh_particles:
		_has_fresh_particles = true
		set_deferred(&"_has_fresh_particles", false)
	for frame: Dictionary in get_stack():
		var draws: Dictionary = _audit.note(frame["source"], "draws_after_making", {})
		_warn_of_early_numbers(frame["source"], draws.get(str(frame["line"]), 0))


# A scene's nodes enter the tree in the order in which they were made.
func _check_variables(node: Node) -> void:
	var script: Script = node.get_script()
	if script and node.get_owner():
		var path := script.resource_path
		_warn_of_early_numbers(path, _audit.note(path, "draws_when_made", 0))


func _warn_of_early_numbers(path: String, line: int) -> void:
	if line and _is_first([path, line]):
		_bridge.call(&"report_warning", _BEFORE_TREE % [path, line])


func _check_blur(node: Node) -> void:
	var lens: Object = node.get(&"attributes" if node is Camera3D else &"camera_attributes")
	if lens == null:
		return
	var blurs: bool = lens is CameraAttributesPhysical
	if blurs or lens.get(&"dof_blur_far_enabled") or lens.get(&"dof_blur_near_enabled"):
		if _is_first(_BLUR):
			_bridge.call(&"report_warning", _BLUR % node.get_path())


func _check_autoload_order() -> void:
	for earlier: Node in _bridge.get_parent().get_children().slice(0, _bridge.get_index()):
		var script: Script = earlier.get_script()
		if script and _audit.note(script.resource_path, "draws_when_made", 0):
			_bridge.call(&"report_warning", _LATE_BRIDGE % earlier.get_path())


func _is_first(key: Variant) -> bool:
	var is_first: bool = key not in _checked
	_checked[key] = true
	return is_first
