extends Node
## Starts with one agent, and counts ticks. benchmarks/churn.py gives the rules.


func _ready() -> void:
	add_child(ChurnAgent.new())


func _physics_process(_delta: float) -> void:
	ChurnAgent.tick += 1
