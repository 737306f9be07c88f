@tool
extends ConfirmationDialog
## Asks what should pay and what ends an episode, and then adds the bot.

const TickBotBuilder := preload("bot_builder.gd")
const TickChoices := preload("choices.gd")
const TickNameList := preload("name_list.gd")
const TickWidgets := preload("../panel/widgets.gd")
const _TIME_REWARDS := {
	"Nothing": 0.0, "A little, for surviving": 0.01, "It costs a little, for haste": -0.01
}
const _INTRODUCTION := (
	"The bot presses the game's input actions. It sees where %s is and what is around it."
	+ " You can change all of this in the inspector later."
)

var _player: Node
var _rewards: TickNameList
var _ends: TickNameList
var _time := OptionButton.new()
var _hint := TickWidgets.label(
	"Choose at least one thing that pays, or the bot cannot learn.", true
)


func _init(player: Node) -> void:
	_player = player
	title = "Add a Bot to %s" % player.name
	ok_button_text = "Add Bot"
	var list_signals := TickChoices.list_signals.bind(EditorInterface.get_edited_scene_root())
	_rewards = TickNameList.new("Add a Signal That Pays", list_signals, true)
	_ends = TickNameList.new("Add a Signal That Ends It", list_signals)
	for text: String in _TIME_REWARDS:
		_time.add_item(text)
	_time.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	var time_row := HBoxContainer.new()
	time_row.add_child(TickWidgets.label("Passing time pays:"))
	time_row.add_child(_time)
	var introduction := TickWidgets.paragraph("font", _INTRODUCTION % player.name)
	introduction.custom_minimum_size.x = TickWidgets.scaled(440)
	_hint.add_theme_color_override(&"font_color", TickWidgets.color("warning"))
	var column := VBoxContainer.new()
	column.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	for control: Control in [
		introduction,
		_heading("What should pay?"),
		_rewards,
		time_row,
		_heading("What ends an episode? Otherwise it ends after a minute."),
		_ends,
		_hint,
	]:
		column.add_child(control)
	var scroll := ScrollContainer.new()
	scroll.horizontal_scroll_mode = ScrollContainer.SCROLL_MODE_DISABLED
	scroll.custom_minimum_size.y = TickWidgets.scaled(330)
	scroll.add_child(column)
	add_child(scroll)
	_rewards.changed.connect(_validate)
	_time.item_selected.connect(_validate.unbind(1))
	confirmed.connect(_add_bot)
	canceled.connect(queue_free)
	_validate()


func _validate() -> void:
	_hint.visible = _rewards.get_entries().is_empty() and _time.selected == 0
	get_ok_button().disabled = _hint.visible


func _add_bot() -> void:
	queue_free()
	var agent := TickBotBuilder.build(_player)
	agent.set(&"reward_signals", _rewards.get_entries())
	agent.set(&"decision_reward", _TIME_REWARDS.values()[_time.selected])
	agent.set(&"end_signals", Array(_ends.get_entries().keys(), TYPE_STRING, &"", null))
	TickBotBuilder.add(agent, _player)


static func _heading(text: String) -> Label:
	var heading := TickWidgets.label(text)
	heading.theme_type_variation = &"HeaderSmall"
	return heading
