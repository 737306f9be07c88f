extends Node
## Spawns the agents. Arguments: agents=N, max_steps=N, and floor=1 to time their methods alone.


func _ready() -> void:
	var options: Dictionary[String, int] = {"agents": 1, "max_steps": 0, "floor": 0}
	for argument: String in OS.get_cmdline_user_args():
		options[argument.get_slice("=", 0)] = argument.get_slice("=", 1).to_int()

	var agents: Array[BenchAgent] = []
	for index: int in options["agents"]:
		var agent: BenchAgent = BenchAgent.new()
		agent.max_steps = options["max_steps"]
		agent.decision_period = 0 if options["floor"] else 1
		add_child(agent)
		agents.append(agent)
	if options["floor"]:
		add_child(FloorProbe.new(agents))
