extends RefCounted
## Lets one coroutine wait for ticks. It goes on at the opening of a tick, before any script runs.

signal elapsed

const TickProblem := preload("problem.gd")

## In physics frames.
var due := 0


func after(ticks: int) -> Signal:
	due = Engine.get_physics_frames() + ticks
	return elapsed


## Calls [param attempt] in each tick until it returns no problem that waiting could cure, or until
## [param timeout] ticks have passed. It is told whether this try is the last.
func until(timeout: int, attempt: Callable) -> Variant:
	var deadline := Engine.get_physics_frames() + timeout
	while true:
		var is_last := Engine.get_physics_frames() >= deadline
		var result: Variant = attempt.call(is_last)
		if is_last or result is not TickProblem or result.is_final:
			return result
		await after(1)
	return null
