extends TickAgent
## Runs some work on each tick. It observes the microseconds that the work took, and those of a
## whole tick with no exchange in it.

var _work: Callable
var _started: int = 0
var _work_usec: int = 0
var _tick_usec: int = 0


func _init(work: Callable) -> void:
	_work = work
	behavior = "bench"
	vector_size = 2
	continuous_actions = 1
	decision_period = 2


func _physics_process(_delta: float) -> void:
	var now: int = Time.get_ticks_usec()  # tickbridge: ignore
	_tick_usec = now - _started
	_started = now
	_work.call()
	_work_usec = Time.get_ticks_usec() - now  # tickbridge: ignore


func _observe(writer: ObservationWriter) -> void:
	writer.add_int(_work_usec)
	writer.add_int(_tick_usec)
