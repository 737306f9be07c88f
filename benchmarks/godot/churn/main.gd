extends Node
## Starts with one agent, and counts ticks. benchmarks/churn.py gives the rules.

var _hang_at: int = int(TickBridge.get_parameter("hang_at", -1))


func _ready() -> void:
	add_child(ChurnAgent.new())


func _physics_process(_delta: float) -> void:
	ChurnAgent.tick += 1
	if ChurnAgent.tick == _hang_at:
		OS.delay_msec(600_000)
