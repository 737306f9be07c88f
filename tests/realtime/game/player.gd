extends TickAgent
## Observes the clock, earns 1 a tick, and prints its frames and actions as lines of JSON.

const HEURISTIC := -1.0

var _frame_began_usec := Time.get_ticks_usec()
var _ticks_in_frame := 0
var _asks_in_frame := 0
var _unanswered_tick := -1
# With this folder, a tick whose answer is late stands still until a file there has its number.
var _gate: String = ProjectSettings.get_setting("tickbridge/real_time/gate", "")


func _init() -> void:
	behavior = "player"
	vector_size = 1
	continuous_actions = 1


func _physics_process(_delta: float) -> void:
	_ticks_in_frame += 1
	add_reward(1.0)
	if _gate and _unanswered_tick >= 0:
		_tell({"gave_up_on": _unanswered_tick})
		while not FileAccess.file_exists(_gate.path_join(str(_unanswered_tick))):
			OS.delay_msec(1)


func _process(_delta: float) -> void:
	var now := Time.get_ticks_usec()
	if _ticks_in_frame:
		var seconds := (now - _frame_began_usec) / 1e6
		_tell({"frame_seconds": seconds, "ticks": _ticks_in_frame, "asks": _asks_in_frame})
	_frame_began_usec = now
	_ticks_in_frame = 0
	_asks_in_frame = 0


func _observe(writer: ObservationWriter) -> void:
	_asks_in_frame += 1
	_unanswered_tick = Engine.get_physics_frames()
	writer.add_int(Engine.get_physics_frames())


func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	_unanswered_tick = -1
	_tell({"action": continuous[0]})


func _heuristic(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	continuous[0] = HEURISTIC


func _tell(event: Dictionary) -> void:
	event["tick"] = Engine.get_physics_frames()
	print(JSON.stringify(event))
