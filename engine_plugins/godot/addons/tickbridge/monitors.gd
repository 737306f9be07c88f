extends RefCounted
## Shows what the agents cost in the debugger's Monitors tab.

# In the order of the library's `monitor`.
const _NAMES: Array[StringName] = [
	&"tickbridge/Mean Tick (ms)", &"tickbridge/Worst Tick (ms)", &"tickbridge/Decisions per Tick"
]


static func add(runtime: TickRuntime) -> void:
	for index: int in _NAMES.size():
		if not Performance.has_custom_monitor(_NAMES[index]):
			Performance.add_custom_monitor(_NAMES[index], runtime.read_monitor, [index])


static func remove() -> void:
	for monitor: StringName in _NAMES:
		if Performance.has_custom_monitor(monitor):
			Performance.remove_custom_monitor(monitor)
