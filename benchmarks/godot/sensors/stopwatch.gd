extends TickAgent
## Runs some work for each decision, and observes the microseconds that it took.

var _work: Callable


func _init(work: Callable) -> void:
	_work = work
	behavior = "bench"
	vector_size = 1
	continuous_actions = 1


func _observe(writer: ObservationWriter) -> void:
	var started: int = Time.get_ticks_usec()
	_work.call()
	writer.add_int(Time.get_ticks_usec() - started)
