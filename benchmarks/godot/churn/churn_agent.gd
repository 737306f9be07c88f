class_name ChurnAgent
extends TickAgent
## Does as it is told, and shows what it was told. benchmarks/churn.py gives the rules.

enum Fate { GO_ON, END, LEAVE, SPAWN }

const WRAP: int = 1 << 20

static var tick: int = 0

var _actions: int = 0
var _token: float = 0.0


func _init() -> void:
	behavior = "churn"
	vector_size = 3
	continuous_actions = 1
	discrete_branches = [Fate.size()]


func _observe(writer: ObservationWriter) -> void:
	writer.add_vector3(Vector3(tick % WRAP, _actions, _token))


func _act(continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	_actions += 1
	_token = continuous[0]
	add_reward(_token)
	match discrete[0]:
		Fate.END:
			end_episode()
		Fate.LEAVE:
			queue_free()
		Fate.SPAWN:
			add_sibling(ChurnAgent.new())
