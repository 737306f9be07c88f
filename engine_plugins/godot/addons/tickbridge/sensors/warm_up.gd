extends RefCounted
## Keeps an agent from deciding in the tick in which its episode begins.
##
## Most episodes begin as a tick closes, where this changes nothing. A first one may begin just
## before an exchange, when the physics server and the renderer have not yet heard of what
## `_begin_episode` moved, and a new scene has not drawn itself.

const TickChecks := preload("checks.gd")


static func hold_agent_of(sensor: Node) -> void:
	var agent := TickChecks.find_agent(sensor)
	if agent != null:
		_get_link(agent).set_paused(true)
		_release.call_deferred(agent.get_instance_id())


static func _release(agent_id: int) -> void:
	var agent := instance_from_id(agent_id) as Node
	if agent != null and agent.is_inside_tree():
		_get_link(agent).set_paused(not agent.can_process())


static func _get_link(agent: Node) -> TickAgentLink:
	return agent.get(&"_tickbridge_link")
