@tool
extends EditorInspectorPlugin
## Shows whether a policy fits the open scene's agents, what it expects, and how it was trained.

const TickAgentValues := preload("agent_values.gd")
const TickAgentWarnings := preload("agent_warnings.gd")
const TickDockWarnings := preload("dock_warnings.gd")
const TickWidgets := preload("../panel/widgets.gd")
const _MOST_AGENTS := 8

var _checker: TickDockWarnings


func _init(checker: TickDockWarnings) -> void:
	_checker = checker


func _can_handle(object: Object) -> bool:
	return object is TickPolicy


func _parse_begin(object: Object) -> void:
	var policy := object as TickPolicy
	if policy.get_load_error() or policy.get_native() == null:
		var problem := policy.get_load_error()
		add_custom_control(
			TickWidgets.paragraph(
				"error", problem if problem else "The addon's library is missing."
			)
		)
		return
	var verdicts := VBoxContainer.new()
	TickWidgets.follow(verdicts, _checker.checked, _judge.bind(verdicts, policy))
	_judge(verdicts, policy)
	add_custom_control(verdicts)
	var expected := policy.summary
	if policy.get_action_names():
		expected += "\nActions: " + ", ".join(policy.get_action_names())
	_add_table("What It Expects", expected)
	var training := policy.get_note("training")
	_add_table("How It Was Trained", training if training else "The file does not say.")
	if policy.get_note("settings"):
		_add_table("The Agent's Settings in Training", policy.get_note("settings"))


func _parse_property(
	_object: Object,
	_type: Variant.Type,
	property: String,
	_hint: PropertyHint,
	_hint_text: String,
	_usage: int,
	_wide: bool
) -> bool:
	return property == "summary"


func _judge(verdicts: Control, policy: TickPolicy) -> void:
	for child: Node in verdicts.get_children():
		child.free()
	var root := EditorInterface.get_edited_scene_root()
	var agents := TickAgentWarnings.find_agents(root)
	var users := agents.filter(func(agent: Node) -> bool: return agent.get(&"policy") == policy)
	for agent: Node in (users if users else agents).slice(0, _MOST_AGENTS):
		var path := str(agent.name if agent == root else root.get_path_to(agent))
		var values := TickAgentValues.new(agent)
		var text := "Only the running game can tell whether it fits %s, which a script sets up."
		var role := "font"
		var problem := ""
		if TickAgentWarnings.can_judge_fit(values):
			problem = TickAgentWarnings.judge_fit(agent, values, policy)
			text = "%s: " if problem else "It fits %s."
			role = "warning" if problem else "success"
		verdicts.add_child(TickWidgets.paragraph(role, text % path + problem))
	if agents.is_empty():
		verdicts.add_child(
			TickWidgets.paragraph("font", "Open a scene with an agent to see whether it fits.")
		)


# In a note, each line has a name, a tab and a value.
func _add_table(title: String, lines: String) -> void:
	var heading := TickWidgets.label(title, true)
	heading.theme_type_variation = &"HeaderSmall"
	add_custom_control(heading)
	var text := lines.strip_edges().replace("\t", ": ")
	add_custom_control(TickWidgets.paragraph("font", text))
