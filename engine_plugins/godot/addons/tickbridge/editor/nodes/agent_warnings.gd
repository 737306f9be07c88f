@tool
extends RefCounted
## What is wrong with an agent's set-up. It says nothing where only the running game can tell.

const TickAgentChecks := preload("../../agent_checks.gd")
const TickAgentValues := preload("agent_values.gd")
const TickMisspellings := preload("../../input/misspellings.gd")
const TickSpec := preload("../../agent_spec.gd")
const _IN_SHAPE: Array[String] = [
	"vector_size", "vector_stack", "continuous_actions", "discrete_branches", "actions"
]


static func find(agent: Node) -> PackedStringArray:
	var values := TickAgentValues.new(agent)
	var sensors := TickAgentChecks.find_sensors(agent)
	var warnings := TickAgentChecks.find_errors(agent, sensors, values.known)
	warnings.append(_judge_observing(agent, values, sensors))
	warnings.append(_judge_acting(agent, values))
	warnings.append_array(TickMisspellings.find(agent, sensors, values.known))
	var policy: TickPolicy = agent.get(&"policy")
	if policy != null and can_judge_fit(values):
		warnings.append(judge_fit(agent, values, policy))
	elif policy != null:
		warnings.append(policy.get_load_error())
	if not ProjectSettings.has_setting("autoload/TickBridge"):
		warnings.append("The TickBridge autoload is missing. Enable the tickbridge plugin.")
	return PackedStringArray(Array(warnings).filter(func(text: String) -> bool: return text != ""))


## The agents of a scene, those of the scenes within it included.
static func find_agents(root: Node) -> Array[Node]:
	if root == null:
		return []
	var nodes := root.find_children("*", "", true, false)
	nodes.push_front(root)
	return nodes.filter(TickAgentChecks.is_agent)


static func can_judge_fit(values: TickAgentValues) -> bool:
	return values.is_certain(_IN_SHAPE) and not values.adds_children


## Why the policy cannot play the agent, or what has changed since its training, or an empty text.
static func judge_fit(agent: Node, values: TickAgentValues, policy: TickPolicy) -> String:
	var sensors := TickAgentChecks.find_sensors(agent)
	var known := values.known.merged({"policy": policy})
	var misfit := TickSpec.find_misfit(agent, sensors, known)
	return misfit if misfit else TickSpec.find_changes(agent, sensors, known)


static func _judge_observing(agent: Node, values: TickAgentValues, sensors: Array[Node]) -> String:
	if not values.is_certain(["vector_size"]):
		return ""
	var observes := _overrides(agent, "_observe")
	var vector_size: int = values.read("vector_size")
	if vector_size == 0 and observes:
		return "`_observe` is never called. Set `vector_size` to its number of values."
	if vector_size == 0 and sensors.is_empty() and not values.adds_children:
		return "The agent observes nothing. Set `vector_size` or add a sensor."
	if vector_size > 0 and not observes:
		return "`vector_size` is set, but the script has no `_observe(writer)`."
	return ""


static func _judge_acting(agent: Node, values: TickAgentValues) -> String:
	var has_actions: bool = (
		&"end_signals" in agent  # A TickInputAgent sets its branches as it starts.
		or not values.is_certain(["continuous_actions", "discrete_branches"])
		or values.read("continuous_actions") != 0
		or not values.read("discrete_branches").is_empty()
	)
	if not has_actions:
		return "The agent cannot act. Set `continuous_actions` or `discrete_branches`."
	return "" if _overrides(agent, "_act") else "The script has no `_act(continuous, discrete)`."


# A script lists its own methods and its bases', so an override is listed twice.
static func _overrides(agent: Node, method: String) -> bool:
	var script: Script = agent.get_script()
	var is_named := func(entry: Dictionary) -> bool: return entry["name"] == method
	return script.get_script_method_list().filter(is_named).size() > 1
