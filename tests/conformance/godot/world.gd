extends Node
## The conformance world in Godot. See docs/conformance.md.

const Puppet := preload("puppet.gd")

var ticks: int = 0
var resets: int = 0


func _ready() -> void:
	TickBridge.add_command("version", func() -> int: return 1)
	TickBridge.add_command("echo", func(value: Variant) -> Variant: return value)
	TickBridge.add_command("fail", TickBridge.fail_command.bind("as asked"))
	TickBridge.add_command("spawn", spawn)
	TickBridge.reset_requested.connect(func() -> void: resets += 1)


func _physics_process(_delta: float) -> void:
	ticks += 1


func spawn(behavior: String, period: int, offset: int, max_steps: int) -> Node:
	var puppet := Puppet.new(behavior)
	puppet.decision_period = period
	puppet.decision_offset = offset
	puppet.max_steps = max_steps
	add_child(puppet)
	TickBridge.add_command("show", puppet.show, puppet)
	TickBridge.add_command("request", puppet.request_decision, puppet)
	return puppet
