extends TickAgent
## The same rules as ../world.py has with one agent. Its arguments switch faults on.

var _faults: PackedStringArray = OS.get_cmdline_user_args()
var _decisions: int = 0
var _pushed: float = 0.0


func _ready() -> void:
	if "saves" in _faults:
		_pushed = FileAccess.get_file_as_string("user://slot 1/gold.txt").to_float()
		TickBridge.report_stat("gold", _pushed)
	TickBridge.add_command("push", func(by: float) -> void: _pushed += by)


func _observe(writer: ObservationWriter) -> void:
	var is_unseeded: bool = "unseeded" in _faults and _decisions >= 5
	writer.add_float(_pushed + (OS.get_process_id() % 9973 / 9973.0 if is_unseeded else randf()))


func _act(_continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	_decisions += 1
	add_reward(TickBridge.get_parameter("wage", 1.0))
	TickBridge.report_stat("coins", 2.0)
	if _decisions == 3:
		_misbehave()


func _misbehave() -> void:
	if "program" in _faults:
		OS.execute("no-such-tool", ["--send"])
	if "warning" in _faults:
		push_warning("only a warning")
	if "push_error" in _faults:
		push_error("pushed <on> purpose")
	if "missing_node" in _faults:
		get_node("Nowhere")
	if "script_error" in _faults:
		var nothing: Node = null
		nothing.queue_free()
	while "hang" in _faults:
		OS.delay_msec(100)
