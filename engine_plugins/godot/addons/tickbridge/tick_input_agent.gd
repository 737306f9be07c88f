@icon("res://addons/tickbridge/editor/icons/input_agent.svg")
class_name TickInputAgent
extends TickAgent
## An agent for a game that reads [Input]. It presses the game's own [InputMap] actions, each
## through one of its keys or buttons.
##
## Each action is a discrete branch with two choices, released and pressed. Put the agent below the
## player, and sensors below the agent. While neither a hub nor a policy drives it, it does nothing,
## and the keys that a person holds are its heuristic.
## [br]Where a node is asked for, give its name, its path in the scene, a group or a class.

const ActionChoice := preload("input/action_choice.gd")
const TickButtons := preload("input/buttons.gd")
const Keys := preload("input/keys.gd")
const SceneReset := preload("input/scene_reset.gd")
const SignalHooks := preload("input/signal_hooks.gd")
# Parameters: the first is set for the replay of a recording from before bindings were pressed.
const _ACTION_EVENTS := "tickbridge.action_events"
const _DRIVER := "tickbridge.driver"
const _RECORDED_INPUT := "tickbridge.recorded_input"  # A person's own input is sent again.
# How long the game gets to bring a new player by itself, with and without an end signal.
const _TICKBRIDGE_RELOAD_SECONDS := 0.1
const _TICKBRIDGE_RESPAWN_SECONDS := 5.0

# Input is global, so an agent that was added at launch takes over from those of the game.
static var _added_at_launch: TickInputAgent

## The actions to press. With none, those of the game, but for such as quit, pause and fullscreen.
@export var actions: Array[StringName] = []

@export_group("Rewards")
## What signals pay, as in [code]{"ScoreTimer:timeout": 1.0}[/code].
@export var reward_signals: Dictionary = {}
## What every decision pays: above 0 for staying alive, below 0 for haste.
@export var decision_reward: float = 0.0

@export_group("Episodes")
## The signals that end an episode, as in [code]"Player:hit"[/code].
@export var end_signals: Array[String] = []
## Begins each episode but the first in a new copy of the scene, with the variables of the autoloads
## as they were at the start.
@export var rebuilds_scene: bool = true

@export_group("Start Menu")
## Presses the start button whenever it shows.
@export var passes_menu: bool = true
## That button's name or text. If empty, it is one that says start, play, new game or the like.
@export var start_button: String = ""

var _keys := Keys.new()
var _buttons := TickButtons.new()
var _signal_hooks := SignalHooks.new()
var _scene_file := ""
var _has_played := false
var _tickbridge_has_ended := false  # by one of its end signals
var _person_decided := false
var _person_plays := true


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			# A start menu, or the end of a game, often pauses the tree.
			process_mode = Node.PROCESS_MODE_ALWAYS
			SceneReset.remember_autoloads(get_tree())
			SceneReset.note_arrival()
		NOTIFICATION_EXIT_TREE:
			_keys.release_soon()
			_signal_hooks.warn_of_unused()
			SceneReset.note_departure()
			_tickbridge_rebuild_after_death()


func _begin_episode() -> void:
	if _scene_file.is_empty() and get_tree().current_scene:
		_scene_file = get_tree().current_scene.scene_file_path
	if _has_played and rebuilds_scene and _is_driven():
		_signal_hooks.warn_of_unused()
		var tree := get_tree()  # A last press may make the game leave this scene by itself.
		_keys.release_now()
		SceneReset.rebuild(tree, _scene_file)
	_has_played = true
	_tickbridge_has_ended = false


func _act(_continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	add_reward(decision_reward)
	_person_plays = _person_decided
	_person_decided = false
	if not _is_driven():
		return
	if not _person_plays:
		_keys.hold(actions, discrete)
	if passes_menu:
		_buttons.press_start(start_button)


func _heuristic(_continuous: PackedFloat32Array, discrete: PackedInt32Array) -> void:
	_keys.release_now()
	_person_decided = true
	for index: int in actions.size():
		var action := actions[index]
		# A tap may begin and end between two frames.
		discrete[index] = int(
			Input.is_action_pressed(action) or Input.is_action_just_pressed(action)
		)


func _is_driven() -> bool:
	if _added_at_launch != null and _added_at_launch != self:
		return false
	if SceneReset.bridge().call(&"get_parameter", _RECORDED_INPUT):
		return false
	# A test that plays the game passes menus by itself, and keeps its scene.
	if _person_plays and SceneReset.bridge().call(&"get_parameter", _DRIVER):
		return false
	return SceneReset.bridge().call(&"is_hub_connected") or get(&"policy") != null


func _tickbridge_join() -> void:
	if SceneReset.bridge().call(&"get_parameter", _ACTION_EVENTS):
		_keys.uses_bindings = false
	_choose_actions()
	if not actions.all(InputMap.has_action):
		var text := " ".join(_TICKBRIDGE_SPELLING.find(self, []))
		_tickbridge_link.report_error("%s: %s" % [get_path(), text])
		return
	discrete_branches = _branches()
	_buttons.watch(get_tree())
	for source: String in reward_signals:
		var reward: float = reward_signals[source]
		_signal_hooks.add(source, add_reward.bind(reward))
	for source: String in end_signals:
		_signal_hooks.add(source, _tickbridge_end_by_signal)
	_signal_hooks.watch(get_tree())
	super()


func _tickbridge_end_by_signal() -> void:
	_tickbridge_has_ended = true
	end_episode()


# Many games free a player who dies, and this agent with it. Nobody is then left to begin anew.
func _tickbridge_rebuild_after_death() -> void:
	if not (rebuilds_scene and _scene_file and SceneReset.bridge() and _is_driven()):
		return
	if _tickbridge_has_ended:
		SceneReset.rebuild_unless_replaced(get_tree(), _scene_file, _TICKBRIDGE_RELOAD_SECONDS)
	elif SceneReset.bridge().call(&"is_hub_connected"):
		SceneReset.rebuild_unless_replaced(get_tree(), _scene_file, _TICKBRIDGE_RESPAWN_SECONDS)


func _tickbridge_name_actions() -> void:
	for action: StringName in actions:
		_tickbridge_link.add_action_name(action, true, 2)


func _choose_actions() -> void:
	# The choice goes by the game's scripts, whose text an export lacks.
	if actions.is_empty() and policy != null and not OS.has_feature("editor"):
		actions.assign(policy.get_action_names())
	if actions.is_empty():
		actions = ActionChoice.choose()


func _branches() -> PackedInt32Array:
	var branches := PackedInt32Array()
	branches.resize(actions.size())
	branches.fill(2)
	return branches
