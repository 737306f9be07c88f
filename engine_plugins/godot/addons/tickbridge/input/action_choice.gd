extends RefCounted
## Lists a game's actions, and chooses those that a [TickInputAgent] presses by default.
##
## Trained policies depend on that choice, so its words and keys must stay as they are.

const Names := preload("names.gd")

const _NOT_PLAY := (
	"quit,exit,pause,escape,esc,cancel,menu,options,settings,fullscreen,full screen,window,"
	+ "screenshot,mute,volume,debug,console,cheat,restart,reset,retry,respawn,save,quicksave,load,"
	+ "quickload,help"
)
const _NOT_PLAY_KEYS: Array[Key] = [KEY_ESCAPE, KEY_F11, KEY_PAUSE, KEY_PRINT]
# Godot's templates move with these, which every project has whether it uses them or not.
const _BUILT_IN: Array[StringName] = [
	&"ui_left", &"ui_right", &"ui_up", &"ui_down", &"ui_accept", &"ui_select"
]

static var _of_game: Array[StringName] = []


## The project's own actions, and those of Godot's that its scripts mention.
static func of_game() -> Array[StringName]:
	if _of_game.is_empty():
		for action: StringName in InputMap.get_actions():
			if not action.begins_with("ui_"):
				_of_game.append(action)
		var source := _read_scripts("res://")
		# An export has no sources to tell by.
		var takes_all := source.is_empty() and _of_game.is_empty()
		for action: StringName in _BUILT_IN:
			if takes_all or '"%s"' % action in source or "'%s'" % action in source:
				_of_game.append(action)
	return _of_game.duplicate()


## Those that play the game, without those that stop, restart or configure it.
static func choose() -> Array[StringName]:
	var chosen: Array[StringName] = []
	for action: StringName in of_game():
		if _is_play(action):
			chosen.append(action)
	return chosen


static func _is_play(action: StringName) -> bool:
	if Names.has_words(action, _NOT_PLAY):
		return false
	for event: InputEvent in InputMap.action_get_events(action):
		var key := event as InputEventKey
		if key and (key.keycode in _NOT_PLAY_KEYS or key.physical_keycode in _NOT_PLAY_KEYS):
			return false
	return true


static func _read_scripts(folder: String) -> String:
	var source := ""
	if folder == "res://addons" or FileAccess.file_exists(folder.path_join(".gdignore")):
		return source
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() in ["gd", "cs"]:
			source += FileAccess.get_file_as_string(folder.path_join(file))
	for subfolder: String in DirAccess.get_directories_at(folder):
		if not subfolder.begins_with("."):
			source += _read_scripts(folder.path_join(subfolder))
	return source
