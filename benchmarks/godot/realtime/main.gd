extends Node
## Times each frame's wait with the game's own clock: from the last `_observe` to the first `_act`,
## or to the end of the exchange if no answer came. Arguments: the agents, and the seconds.
##
## Prints "timing" when it starts, then its figures as JSON, and quits.

const _WARM_UP_ANSWERS := 60
const _GIVE_UP_MSEC := 60_000
const _BUDGET_USEC := 1000

var _agent_count := OS.get_cmdline_user_args()[0].to_int()
var _seconds := OS.get_cmdline_user_args()[1].to_float()
var _answers := 0
var _began_usec := 0
var _asked_usec := 0
var _frame_wait_usec := 0
var _figures := {"ticks": 0, "missed": 0, "waits_usec": [], "sleeps_usec": []}


func _ready() -> void:
	for index: int in _agent_count:
		var observed := _on_observed if index == _agent_count - 1 else Callable()
		add_child(Player.new(observed, _on_acted if index == 0 else Callable()))
	# The bridge connected first, so this runs as soon as its exchange is over.
	get_tree().physics_frame.connect(_on_exchanged)


func _process(_delta: float) -> void:
	if _began_usec and _frame_wait_usec:
		_figures["waits_usec"].append(_frame_wait_usec)
		_sleep_for_a_budget()
	_frame_wait_usec = 0
	if not _began_usec and _answers >= _WARM_UP_ANSWERS:
		print("timing")
		_began_usec = Time.get_ticks_usec()
	elif _began_usec and Time.get_ticks_usec() - _began_usec >= _seconds * 1e6:
		print(JSON.stringify(_figures))
		get_tree().quit()
	elif not _began_usec and Time.get_ticks_msec() > _GIVE_UP_MSEC:
		get_tree().quit(1)


func _on_observed() -> void:
	_asked_usec = Time.get_ticks_usec()


func _on_acted() -> void:
	_answers += int(TickBridge.is_hub_connected())
	if _asked_usec:
		_end_wait()


func _on_exchanged() -> void:
	var missed := _asked_usec > 0
	if missed:
		_end_wait()
	if _began_usec:
		_figures["ticks"] += 1
		_figures["missed"] += int(missed)


func _end_wait() -> void:
	_frame_wait_usec += Time.get_ticks_usec() - _asked_usec
	_asked_usec = 0


# The baseline: how far this machine's scheduler overshoots, sampled as often as the waits.
func _sleep_for_a_budget() -> void:
	var before := Time.get_ticks_usec()
	OS.delay_usec(_BUDGET_USEC)
	_figures["sleeps_usec"].append(Time.get_ticks_usec() - before)


class Player:
	extends TickAgent

	var _state := PackedFloat32Array()
	var _observed: Callable
	var _acted: Callable

	func _init(observed: Callable, acted: Callable) -> void:
		_observed = observed
		_acted = acted
		behavior = "bench"
		vector_size = 64
		continuous_actions = 2
		for index: int in vector_size:
			_state.append(randf_range(-1.0, 1.0))

	func _observe(writer: ObservationWriter) -> void:
		writer.add_floats(_state)
		if _observed:
			_observed.call()

	func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
		if _acted:
			_acted.call()
		_state[0] = continuous[0]
