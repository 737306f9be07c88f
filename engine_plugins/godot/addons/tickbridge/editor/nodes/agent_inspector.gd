@tool
extends EditorInspectorPlugin
## Shows an agent's warnings at the top of the inspector, and gives agents and sensors pickers.

const TickAgentChecks := preload("../../agent_checks.gd")
const TickChoices := preload("choices.gd")
const TickDockWarnings := preload("dock_warnings.gd")
const TickNameList := preload("name_list.gd")
const TickNameListProperty := preload("name_list_property.gd")
const TickWidgets := preload("../panel/widgets.gd")
const _PRESSES_INPUTS := "It has one branch for each input action that it presses."

var _checker: TickDockWarnings


func _init(checker: TickDockWarnings) -> void:
	_checker = checker


func _can_handle(object: Object) -> bool:
	var node := object as Node
	return node != null and (TickAgentChecks.is_agent(node) or TickAgentChecks.is_sensor(node))


func _parse_begin(object: Object) -> void:
	if not TickAgentChecks.is_agent(object as Node):
		return
	var label := TickWidgets.paragraph("warning")
	var refresh := _refresh.bind(label, object.get_instance_id())
	TickWidgets.follow(label, _checker.checked, refresh)
	add_custom_control(label)
	refresh.call()


func _parse_property(
	object: Object,
	type: Variant.Type,
	property: String,
	_hint: PropertyHint,
	_hint_text: String,
	_usage: int,
	_wide: bool
) -> bool:
	var presses_inputs := &"end_signals" in object
	var list_signals := func() -> Dictionary:
		return TickChoices.list_signals(EditorInterface.get_edited_scene_root())
	var list: TickNameList
	match property:
		"actions" when presses_inputs:
			list = TickNameList.new("Add Action", TickChoices.list_actions)
		"reward_signals", "end_signals" when presses_inputs:
			list = TickNameList.new("Add Signal", list_signals, type == TYPE_DICTIONARY)
		"detectable_groups" when type == TYPE_PACKED_STRING_ARRAY:
			list = TickNameList.new("Add Group", TickChoices.list_groups.bind(object is Node2D))
		"continuous_actions" when presses_inputs:
			add_custom_control(TickWidgets.paragraph("font", _PRESSES_INPUTS))
			return true
		_:
			return presses_inputs and property == "discrete_branches"
	add_property_editor(property, TickNameListProperty.new(list))
	return true


func _refresh(label: Label, agent_id: int) -> void:
	var agent := instance_from_id(agent_id) as Node
	if agent != null and TickAgentChecks.is_agent(agent):
		label.text = "\n".join(TickAgentChecks.find_warnings(agent))
		label.visible = not label.text.is_empty()
