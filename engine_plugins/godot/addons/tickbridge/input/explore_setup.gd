extends Node
## The commands with which `tickbridge explore` adds its agent. Recordings keep the call.

const ActionChoice := preload("action_choice.gd")
const ExploringAgent := preload("exploring_agent.gd")
const Fingerprint := preload("fingerprint.gd")

const _DECISIONS_PER_SECOND := 10.0

var _agent: ExploringAgent


# Reading the scripts and adding commands take milliseconds. Here, all copies of a game share that.
func _enter_tree() -> void:
	ActionChoice.of_game()
	get_parent().call(&"add_command", "tickbridge.survey", _survey)
	get_parent().call(&"add_command", "tickbridge.fingerprint", _fingerprint)
	get_parent().call(&"add_command", "tickbridge.add_explorer", _add_explorer)
	get_parent().call(&"add_command", "tickbridge.explore", _add_first_explorer)


func _add_explorer(
	player: String,
	reach: PackedStringArray,
	actions: PackedStringArray,
	skipped_actions: PackedStringArray,
	skipped: PackedStringArray,
) -> Dictionary:
	var of_game := PackedStringArray(ActionChoice.of_game())
	for action: String in actions + skipped_actions:
		if not InputMap.has_action(action):
			var text := "The game has no action '%s'. It has: %s." % [action, ", ".join(of_game)]
			get_parent().call(&"refuse_arguments", text)
			return {}
	var left_out := PackedStringArray()
	for action: String in InputMap.get_actions():
		var is_unchosen := action in of_game and not (actions.is_empty() or action in actions)
		if is_unchosen or action in skipped_actions or action in skipped:
			left_out.append(action)
	var agent := ExploringAgent.new(player, reach)
	agent.skips.actions = left_out
	agent.skips.names = skipped
	_add(agent, actions if actions else of_game, left_out)
	return {
		"behavior": agent.behavior,
		"pressed": PackedStringArray(agent.actions),
		"left_out": left_out,
	}


# Only recordings of tickbridge 0.1 call this.
func _add_first_explorer(
	player: String,
	reach: PackedStringArray,
	actions: PackedStringArray,
	skipped_actions: PackedStringArray,
) -> void:
	var own_script: Script = get_script()
	var script: GDScript = load(own_script.resource_path.get_base_dir() + "/first_explorer.gd")
	var chosen := actions if actions else PackedStringArray(ActionChoice.choose())
	_add(script.new(player, reach), chosen, skipped_actions)


func _add(agent: ExploringAgent, actions: PackedStringArray, left_out: PackedStringArray) -> void:
	for action: String in actions:
		if action not in left_out and action not in agent.actions:
			agent.actions.append(action)
	var ticks_per_second := Engine.physics_ticks_per_second
	agent.decision_period = maxi(roundi(ticks_per_second / _DECISIONS_PER_SECOND), 1)
	_agent = agent
	get_parent().add_child(agent)


func _survey() -> Dictionary:
	return _agent.survey()


func _fingerprint() -> Dictionary:
	return Fingerprint.take(get_tree(), get_parent())
