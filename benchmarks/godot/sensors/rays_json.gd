extends "rays_world.gd"
## The baseline, which runs without the addon: a RayCast2D node for each ray, and JSON over TCP.

var port: int

var _stream: StreamPeerTCP = StreamPeerTCP.new()


func _ready() -> void:
	for eye: Node2D in _eyes:
		for ray: Vector2 in _rays:
			var node: RayCast2D = RayCast2D.new()
			node.target_position = ray
			node.enabled = false  # Or each ray would be cast twice in a tick.
			eye.add_child(node)
	_stream.connect_to_host("127.0.0.1", port)
	while _stream.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		_stream.poll()
	_stream.set_no_delay(true)


func _physics_process(_delta: float) -> void:
	var message: Dictionary = {"obs": _eyes.map(_observe)}
	var text: PackedByteArray = JSON.stringify(message, "", false).to_utf8_buffer()
	_stream.put_data(PackedInt32Array([text.size()]).to_byte_array() + text)
	var answer: String = _stream.get_utf8_string()
	if answer.is_empty():
		get_tree().quit()
		return
	var actions: Array = JSON.parse_string(answer)["action"]
	for index: int in _eyes.size():
		_eyes[index].rotate(actions[index][0])


## Flags are ints, which JSON writes sooner than floats.
func _observe(eye: Node2D) -> Array:
	var values: Array = []
	var start: Vector2 = eye.global_position
	for node: RayCast2D in eye.get_children():
		node.force_raycast_update()
		var collider: Node = node.get_collider()
		if not distances_only:
			for group: String in GROUPS:
				values.append(int(collider != null and collider.is_in_group(group)))
			values.append(int(collider == null))
		if collider == null:
			values.append(1)
		else:
			values.append(start.distance_to(node.get_collision_point()) / LENGTH)
	return values
