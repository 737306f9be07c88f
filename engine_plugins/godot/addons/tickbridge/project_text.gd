@tool
extends RefCounted
## The text of a project's scripts and scenes, for questions about what is not in the tree yet. An
## exported game has none. Trimmed export templates have no RegEx, so this searches for plain text.

const _OWN_FOLDER := "addons/tickbridge"
const _SCRIPT_TYPES: Array[String] = ["gd", "cs"]
const _SCENE_TYPES: Array[String] = ["tscn", "tres"]
const _KEPT_MS := 2000  # The editor asks several questions at a time, and files change in between.

static var _latest: RefCounted
static var _read_at := 0

## Each text by its path in the project. A scene with a built-in script is among both.
var scripts := {}
var scenes := {}
## The paths of all files.
var files := PackedStringArray()


static func is_readable() -> bool:
	return OS.has_feature("editor")


static func read() -> RefCounted:
	var is_stale := Engine.is_editor_hint() and Time.get_ticks_msec() - _read_at > _KEPT_MS
	if _latest == null or is_stale:
		_latest = new()
		_read_at = Time.get_ticks_msec()
	return _latest


## Frees the text, which a running game needs only at its start.
static func forget() -> void:
	_latest = null


## What follows each [param start] in the texts, up to [param end].
static func find_after(texts: Array, start: String, end: String) -> PackedStringArray:
	var found := PackedStringArray()
	for text: String in texts:
		var at := text.find(start)
		while at >= 0:
			var from := at + start.length()
			var to := text.find(end, from)
			found.append(text.substr(from, to - from if to >= 0 else -1))
			at = text.find(start, from)
	return found


func _init() -> void:
	if is_readable():
		# A launched game has a pack mounted, which hides the listing of res://.
		_read_folder(ProjectSettings.globalize_path("res://"), "")


func has_files_of(type: String) -> bool:
	return Array(files).any(func(file: String) -> bool: return file.get_extension() == type)


## Whether a script or a scene has the word in quotes, on a line without [param unless].
func quotes(word: String, unless: String = "") -> bool:
	for text: String in scripts.values() + scenes.values():
		for quoted: String in ['"%s"' % word, "'%s'" % word]:
			var at := text.find(quoted)
			while at >= 0:
				var line := text.rfind("\n", at) + 1
				if unless.is_empty() or unless not in text.substr(line, at - line):
					return true
				at = text.find(quoted, at + 1)
	return false


## Whether a script that is no addon's assigns to this property, and mentions [param about].
func assigns(property: String, about: String = "") -> bool:
	for path: String in scripts:
		var text: String = scripts[path]
		if path.begins_with("addons/") or (about and about not in text):
			continue
		for rest: String in find_after([text], property, "\n"):
			var operation := rest.lstrip(".xyz ").lstrip("+-*/|&")
			if operation.begins_with("=") and not operation.begins_with("=="):
				return true
	return false


func _read_folder(root: String, folder: String) -> void:
	var place := root.path_join(folder)
	if folder == _OWN_FOLDER or FileAccess.file_exists(place.path_join(".gdignore")):
		return
	for file: String in DirAccess.get_files_at(place):
		var path := folder.path_join(file)
		files.append(path)
		if file.get_extension() in _SCRIPT_TYPES:
			scripts[path] = FileAccess.get_file_as_string(place.path_join(file))
		elif file.get_extension() in _SCENE_TYPES:
			scenes[path] = FileAccess.get_file_as_string(place.path_join(file))
			var sources := find_after([scenes[path]], 'script/source = "', '\n"\n')
			if sources:
				scripts[path] = "\n".join(sources).replace('\\"', '"')
	for child: String in DirAccess.get_directories_at(place):
		if not child.begins_with("."):
			_read_folder(root, folder.path_join(child))
