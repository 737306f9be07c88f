@tool
extends RefCounted
## Stands in for TickRuntime, as in a game that never finds a hub.

const TickLink := preload("agent_link.gd")

var _tick := 0


func open_tick() -> void:
	for link: TickLink in TickLink.in_tree.duplicate():
		link.settle()
	for link: TickLink in TickLink.in_tree.duplicate():
		link.decide(_tick)


func close_tick() -> void:
	_tick += 1
	for link: TickLink in TickLink.in_tree.duplicate():
		link.close_tick(_tick)


func start(
	_host: Object, _engine: String, _channel: String, _connect: bool, _budget: int, _fallback: int
) -> void:
	pass


func stop() -> void:
	pass


func request_exchange() -> void:
	pass


func get_mode() -> int:
	return 0


func is_launched() -> bool:
	return false


func get_seed() -> Variant:
	return null


func get_parameter(_name: String, fallback: float) -> float:
	return fallback


func report_stat(_name: String, _value: float) -> void:
	pass


func report_event(
	_kind: String, _text: String, _source: String, _place: PackedFloat32Array
) -> void:
	pass


func is_in_callback() -> bool:
	return false


func read_monitor(_monitor: int) -> float:
	return 0.0


func snapshot(_path: String) -> void:
	pass


func need_display() -> void:
	pass


func report_warning(text: String) -> void:
	push_warning(text)


func report_error(text: String) -> void:
	push_error(text)
