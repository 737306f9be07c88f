extends TickAgent
## Observes the clock, earns 1 a tick, and prints its frames and actions as lines of JSON.

const HEURISTIC := -1.0

var _frame_began_usec := Time.get_ticks_usec()
var _ticks_in_frame := 0


func _init() -> void:
	behavior = "player"
	vector_size = 1
	continuous_actions = 1


func _physics_process(_delta: float) -> void:
	_ticks_in_frame += 1
	add_reward(1.0)


func _process(_delta: float) -> void:
	var now := Time.get_ticks_usec()
	if _ticks_in_frame:
		_tell({"frame_seconds": (now - _frame_began_usec) / 1e6, "ticks": _ticks_in_frame})
	_frame_began_usec = now
	_ticks_in_frame = 0


func _observe(writer: ObservationWriter) -> void:
	writer.add_int(Engine.get_physics_frames())


func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	_tell({"action": continuous[0]})


func _heuristic(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	continuous[0] = HEURISTIC


func _tell(event: Dictionary) -> void:
	event["tick"] = Engine.get_physics_frames()
	print(JSON.stringify(event))
