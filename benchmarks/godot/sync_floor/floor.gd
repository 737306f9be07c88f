extends "sync_as_it_was.gd"
## Takes the place of Godot RL Agents' Sync script. The game gets random actions, and nothing is
## observed or sent, but for one empty message after each turn of decisions.

var _floor_agents: Array[Node] = []
var _floor_choices: Array = []
var _floor_turn := 0
var _floor_ticks := 0
var _floor_decisions := 0


func _physics_process(_delta: float) -> void:
	if not connected:
		return
	if _floor_choices.is_empty():
		_begin_floor()
	_floor_ticks += 1
	if _floor_ticks % action_repeat:
		return
	for agent: Node in _floor_agents:
		agent.call(&"get_reward")
		agent.call(&"zero_reward")
		if agent.call(&"get_done"):
			agent.call(&"set_done_false")
		agent.call(&"set_action", _floor_choices.pick_random())
	_floor_decisions += 1
	if _floor_decisions % _floor_turn == 0:
		_send_dict_as_json_message({})
		_get_dict_json_message()


func _begin_floor() -> void:
	var message: Dictionary = _get_dict_json_message()
	_floor_choices = message["choices"]
	_floor_turn = message["turn"]
	for agent: Node in get_tree().get_nodes_in_group(&"AGENT"):
		if agent.get(&"heuristic") == "model":
			_floor_agents.append(agent)
			agent.set(&"needs_reset", true)
	for node: Node in get_tree().root.find_children("*", "", true, false):
		if node.has_method(&"get_observation"):
			node.process_mode = Node.PROCESS_MODE_DISABLED
