extends Node
## Registers commands that show what they are given, and commands that go wrong.


func _ready() -> void:
	for command: String in [
		"echo", "place", "lists", "odd", "crash", "wait", "make_door", "free_node"
	]:
		TickBridge.add_command(command, Callable(self, "_" + command))
	TickBridge.add_command("double", func(x: int) -> int: return 2 * x, null, "Doubles a number.")
	TickBridge.add_command("tensor", _tensor)
	TickBridge.add_command("spell_out", func(t: TickTensor) -> Array: return [t.values, t.shape])
	TickBridge.add_command("make_loose", _make_loose)
	TickBridge.add_command("fail", TickBridge.fail_command)
	TickBridge.add_command("forget", TickBridge.remove_command)
	TickBridge.add_command("parameter", TickBridge.get_parameter)
	TickBridge.add_command("stat", TickBridge.report_stat)
	TickBridge.add_command("pause", get_tree().set_pause)
	TickBridge.add_command("spawn", Stage.spawn)


func _echo(value: Variant) -> Variant:
	return value


func _place(at: Vector3, cell: Vector2i, label: StringName = &"none", size: float = 1.0) -> Array:
	return [at, cell, label, size]


func _lists(counts: Array[int], weights: PackedFloat32Array) -> Dictionary:
	return {"counts": counts, "weights": weights}


func _tensor(values: PackedInt32Array, shape: PackedInt32Array) -> TickTensor:
	return TickTensor.new(values, shape)


func _odd(kind: String) -> Variant:
	var loop := []
	if kind == "loop":
		loop.append(loop)
		(func() -> void: loop.clear()).call_deferred()
	var narrow := TickTensor.new(PackedInt32Array([128]))
	narrow.element = TickTensor.Element.INT8
	var results := {
		"loop": loop,
		"transform": Transform2D(),
		"key": {Vector2.ZERO: 1},
		"narrow": narrow,
		"unpacked": TickTensor.new([1.0]),
	}
	return results[kind]


func _crash() -> int:
	var empty := []
	return empty[3]


func _wait() -> void:
	await get_tree().process_frame


func _make_door() -> Node:
	var door := Node.new()
	door.name = "Door"
	add_child(door, true)
	TickBridge.add_command("name", door.get_name, door)
	TickBridge.add_command("itself", func() -> Node: return door, door)
	TickBridge.add_command("door_name", door.get_name)
	return door


func _make_loose() -> Node:
	var loose := Node.new()
	TickBridge.add_command("class", loose.get_class, loose)
	return loose


func _free_node(node: Node) -> void:
	node.free()
