extends Node
## Each tick, sends all agents' observations as JSON and waits for actions. Arguments: PORT AGENTS.

const JsonAgent: GDScript = preload("res://json_agent.gd")

var _agents: Array[JsonAgent] = []
var _stream: StreamPeerTCP = StreamPeerTCP.new()


func _ready() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	for index: int in arguments[1].to_int():
		_agents.append(JsonAgent.new())
		add_child(_agents[index])
	_stream.connect_to_host("127.0.0.1", arguments[0].to_int())
	while _stream.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		_stream.poll()
	_stream.set_no_delay(true)


func _physics_process(_delta: float) -> void:
	var observations: Array[Dictionary] = []
	var rewards: Array[float] = []
	var dones: Array[bool] = []
	for agent: JsonAgent in _agents:
		observations.append(agent.get_obs())
		rewards.append(agent.reward)
		dones.append(agent.done)
		agent.reward = 0.0
	_send({"type": "step", "obs": observations, "reward": rewards, "done": dones})

	var answer: String = _stream.get_utf8_string()
	if answer.is_empty():
		get_tree().quit()
		return
	var actions: Array = JSON.parse_string(answer)["action"]
	for index: int in _agents.size():
		_agents[index].set_action(actions[index])


## The length and the text go in one write, so that the other side wakes once.
func _send(message: Dictionary) -> void:
	var text: PackedByteArray = JSON.stringify(message, "", false).to_utf8_buffer()
	var packet: PackedByteArray = PackedInt32Array([text.size()]).to_byte_array()
	_stream.put_data(packet + text)
