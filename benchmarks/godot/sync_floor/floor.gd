extends "sync_as_it_was.gd"
## Takes the place of Godot RL Agents' Sync script. The game gets random actions, and nothing is
## observed or sent, but for one empty message after each turn of decisions.

var _floor_agents: Array[Node] = []
var _floor_choices: Array = []  # for each agent
var _floor_ticks := 0
var _floor_decisions_left := 0


func _physics_process(_delta: float) -> void:
	if not connected:
		return
	if _floor_choices.is_empty():
		_begin_floor()
	_floor_ticks += 1
	if _floor_ticks % action_repeat:
		return
	if _floor_decisions_left == 0:
		_send_dict_as_json_message({})
		_floor_decisions_left = _get_dict_json_message()["decisions"]
	_floor_decisions_left -= 1
	for index: int in _floor_agents.size():
		var agent := _floor_agents[index]
		agent.call(&"get_reward")
		agent.call(&"zero_reward")
		if agent.call(&"get_done"):
			agent.call(&"set_done_false")
		agent.call(&"set_action", _floor_choices[index].pick_random())


func _begin_floor() -> void:
	_floor_choices = _get_dict_json_message()["choices"]
	for agent: Node in get_tree().get_nodes_in_group(&"AGENT"):
		if agent.get(&"heuristic") == "model":
			_floor_agents.append(agent)
			agent.set(&"needs_reset", true)
	for node: Node in get_tree().root.find_children("*", "", true, false):
		if node.has_method(&"get_observation"):
			_remove_sensor(node)


# Even a ray that casts nothing is told of each move of its body.
func _remove_sensor(sensor: Node) -> void:
	sensor.process_mode = Node.PROCESS_MODE_DISABLED
	for part: Node in sensor.get_children():
		if part is RayCast2D or part is RayCast3D or part is Area2D or part is Area3D:
			part.queue_free()
