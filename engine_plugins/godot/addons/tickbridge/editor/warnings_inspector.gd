@tool
extends EditorInspectorPlugin
## Shows an agent's configuration warnings at the top of the inspector. The scene dock cannot,
## because Godot asks only tool scripts for them and an agent's script is rarely one.

const AgentChecks := preload("../agent_checks.gd")
const REFRESH_SECONDS := 0.5


func _can_handle(object: Object) -> bool:
	return object is Node and AgentChecks.is_agent(object as Node)


func _parse_begin(object: Object) -> void:
	var label := Label.new()
	label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	var color := EditorInterface.get_editor_theme().get_color(&"warning_color", &"Editor")
	label.add_theme_color_override(&"font_color", color)
	var timer := Timer.new()
	timer.wait_time = REFRESH_SECONDS
	timer.autostart = true
	timer.timeout.connect(_refresh.bind(label, object.get_instance_id()))
	label.add_child(timer)
	add_custom_control(label)
	_refresh(label, object.get_instance_id())


func _refresh(label: Label, agent_id: int) -> void:
	var agent := instance_from_id(agent_id) as Node
	if agent != null and AgentChecks.is_agent(agent):
		label.text = "\n".join(AgentChecks.find_warnings(agent))
		label.visible = not label.text.is_empty()
