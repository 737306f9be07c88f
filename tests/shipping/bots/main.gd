extends Node2D
## Makes a crowd of its bot, and prints what they did. Flags add an agent that names things.

const CROWD := 12

var _actions := {}
var _by_tick := [0, 0, 0, 0]


func _ready() -> void:
	for index: int in CROWD:
		var bot: TickAgent = $Bot.duplicate() if index else $Bot
		bot.connect(&"acted", _on_acted)
		if index:
			add_child(bot)
	for flag: String in OS.get_cmdline_user_args():
		_add_input_agent(flag.get_slice("=", 0), flag.get_slice("=", 1))


func _physics_process(_delta: float) -> void:
	if Engine.get_physics_frames() <= 40 or TickBridge.is_hub_connected():
		return
	print("actions ", _actions.keys(), " by tick ", _by_tick)
	print("by path ", load("res://spare.tbpolicy") != null)
	print("decisions %.0f" % Performance.get_custom_monitor(&"tickbridge/Decisions per Tick"))
	var mean: float = Performance.get_custom_monitor(&"tickbridge/Mean Tick (ms)")
	var worst: float = Performance.get_custom_monitor(&"tickbridge/Worst Tick (ms)")
	print("timed ", 0.0 < mean and mean <= worst)
	get_tree().quit()


func _on_acted(action: float) -> void:
	_actions[action] = true
	_by_tick[Engine.get_physics_frames() % 4] += 1


func _add_input_agent(kind: String, word: String) -> void:
	var agent := TickInputAgent.new()
	agent.behavior = word
	agent.actions.append(word if kind == "action" else "go")
	if kind == "signal":
		agent.end_signals = [word]
	elif kind == "group":
		var sensor := TickRaySensor2D.new()
		sensor.detectable_groups = [word]
		agent.add_child(sensor)
	add_child(agent)
