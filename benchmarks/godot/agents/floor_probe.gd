class_name FloorProbe
extends TickAgent
## Times other agents' two methods with no bridge between the calls, by lending them its writer.

## Few agents are called several times over, to outlast the clock's grain of a microsecond.
const LEAST_CALLS: int = 256

var _calls: Array[BenchAgent] = []
var _repeats: int


func _init(agents: Array[BenchAgent]) -> void:
	_repeats = ceili(float(LEAST_CALLS) / agents.size())
	for repeat: int in _repeats:
		_calls.append_array(agents)
	behavior = "floor"
	vector_size = _calls.size() * BenchAgent.SIZE
	continuous_actions = 1


func _observe(writer: ObservationWriter) -> void:
	var continuous: PackedFloat32Array = [0.5, -0.5]
	var discrete: PackedInt32Array = []
	var start: int = Time.get_ticks_usec()  # tickbridge: ignore
	for agent: BenchAgent in _calls:
		# gdlint: ignore=private-method-call
		agent._observe(writer)
		# gdlint: ignore=private-method-call
		agent._act(continuous, discrete)
	var middle: int = Time.get_ticks_usec()  # tickbridge: ignore
	# The loop's own time is no part of the floor.
	for agent: BenchAgent in _calls:
		pass
	var usec: int = (middle - start) - (Time.get_ticks_usec() - middle)  # tickbridge: ignore
	TickBridge.report_stat("methods_usec", float(usec) / _repeats)
