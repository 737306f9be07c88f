extends TickAgent
## Observes [number, tick, episode, actions so far], and earns 1 for each action.
## Its tree callbacks deliberately leave out `super`.

var number := 0
var episode := -1
var actions := 0
var extra := PackedFloat32Array()
var kept_writer: ObservationWriter


func _init() -> void:
	behavior = "probe"
	vector_size = 4
	continuous_actions = 1


func _enter_tree() -> void:
	pass


func _ready() -> void:
	_cue("ready")


func _exit_tree() -> void:
	pass


func _notification(_what: int) -> void:
	pass


func _begin_episode() -> void:
	episode += 1
	_cue("begin")


func _observe(writer: ObservationWriter) -> void:
	kept_writer = writer
	writer.add_floats([number, Stage.tick, episode, actions])
	writer.add_floats(extra)
	_cue("observe")


func _mask_actions() -> void:
	_cue("mask")


func _heuristic(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	continuous[0] += 0.5
	_cue("heuristic")


func _act(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	actions += 1
	add_reward(1.0)
	_cue("act")


func _cue(moment: String) -> void:
	Stage.cue("%s.%s" % [name, moment])
