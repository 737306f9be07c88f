@tool
extends RefCounted
## Takes the editor to a line of a file or to a place in a scene, and names the panel's own files.

## Holds what the panel's runs write. Commands run in the project's folder, so it is relative.
const RESULTS := "tickbridge-results"
const TESTS := "res://tests"
const _PLACE := "(?<file>res://[^:\\n\"']+?\\.(?:gd|cs|tscn)(?:::\\w+)?)\\b(?::(?<line>\\d+))?"
const _CAMERA_DISTANCE := 6.0  # metres

static var _pattern := RegEx.create_from_string(_PLACE)


## Each match has the groups `file` and `line`.
static func find_all(text: String) -> Array[RegExMatch]:
	return _pattern.search_all(text)


## The first line of a message for a narrow row. A place that would fill the row goes to its end.
static func shorten(message: String) -> String:
	var line := message.get_slice("\n", 0)
	var found := _pattern.search(line)
	if found == null or line.substr(found.get_end(), 2) != ": ":
		return line
	var rest := line.left(found.get_start()) + line.substr(found.get_end() + 2)
	return "%s (%s)" % [rest, found.get_string().get_file()]


## For a path that a command has given, which is absolute or counts from the project.
static func absolute(path: String) -> String:
	return ProjectSettings.globalize_path(path if path.is_absolute_path() else "res://" + path)


## Neither Godot nor git looks into it.
static func make_results_folder() -> void:
	if DirAccess.dir_exists_absolute(absolute(RESULTS)):
		return
	DirAccess.make_dir_absolute(absolute(RESULTS))
	for file: String in [".gdignore", ".gitignore"]:
		var opened := FileAccess.open(absolute(RESULTS.path_join(file)), FileAccess.WRITE)
		if opened:
			opened.store_line("*")


## The path itself, or if that is taken, one with a number such as res://bots/player_2.tbpolicy.
static func unused(path: String) -> String:
	var free := path
	var number := 1
	while FileAccess.file_exists(free):
		number += 1
		free = "%s_%d.%s" % [path.get_basename(), number, path.get_extension()]
	return free


## The open scene's file, or an empty text.
static func get_open_scene() -> String:
	var root := EditorInterface.get_edited_scene_root()
	return root.scene_file_path if root else ""


## Opens a page in the browser, and a scene, a script or other text in the editor.
static func open_file(file: String, line: int = 0) -> void:
	var holder := file.get_slice("::", 0)
	if not FileAccess.file_exists(holder):
		push_warning("tickbridge: %s no longer exists." % holder)
	elif holder.get_extension() == "html":
		OS.shell_open(absolute(file))
	elif holder.get_extension() not in ["gd", "cs", "tscn"]:
		_open_text(ProjectSettings.localize_path(file), maxi(line, 1))
	else:
		if holder.get_extension() == "tscn":
			EditorInterface.open_scene_from_path(holder)
		if file.get_extension() != "tscn" and ResourceLoader.exists(file):
			EditorInterface.edit_script(load(file), maxi(line, 1))
			_show_caret()


## [param position] has two numbers or three, or none.
static func open_scene(scene: String, position: Array) -> void:
	open_file(scene)
	if position.is_empty():
		return
	var screen := EditorInterface.get_editor_main_screen()
	# The editor first restores the view that the scene had, and lays the screen out.
	await screen.get_tree().process_frame
	EditorInterface.set_main_screen_editor("%dD" % position.size())
	await screen.get_tree().process_frame
	if position.size() == 3:
		var camera := EditorInterface.get_editor_viewport_3d().get_camera_3d()
		var target := Vector3(position[0], position[1], position[2])
		camera.global_position = target + camera.global_basis.z * _CAMERA_DISTANCE
		return
	for editor: Node in screen.get_children():
		if editor.has_method(&"center_at"):
			editor.call(&"center_at", Vector2(position[0], position[1]))


## The files of a folder, each with the time of its last change.
static func list_with_times(folder: String) -> Dictionary:
	var times := {}
	if DirAccess.dir_exists_absolute(folder):
		for file: String in DirAccess.get_files_at(folder):
			times[file] = FileAccess.get_modified_time(folder.path_join(file))
	return times


## A folder's name for the results of a scene.
static func name_folder(scene: String) -> String:
	return scene.trim_prefix("res://").get_basename().replace("/", "-")


## Empty unless the file holds a JSON object.
static func read_json(path: String) -> Dictionary:
	var json := JSON.new()
	var text := FileAccess.get_file_as_string(path) if FileAccess.file_exists(path) else ""
	return json.data if json.parse(text) == OK and json.data is Dictionary else {}


# The script editor opens any text, but only for Find in Files. The system's own program for a .py
# file is no way out, since it may be Python, which would run the file.
static func _open_text(file: String, line: int) -> void:
	for node: Node in EditorInterface.get_base_control().find_children("*", "Control", true, false):
		if node.get_class().begins_with("FindInFiles") and node.has_signal(&"result_selected"):
			node.emit_signal(&"result_selected", file, line, 0, 0)
			_show_caret()
			return
	OS.shell_show_in_file_manager(absolute(file))


# A script that was not in view has no height yet, and would show the line at its very top.
static func _show_caret() -> void:
	EditorInterface.set_main_screen_editor("Script")
	var scripts := EditorInterface.get_script_editor()
	await scripts.get_tree().process_frame
	await scripts.get_tree().process_frame
	var current := scripts.get_current_editor()
	if current and current.get_base_editor() is TextEdit:
		(current.get_base_editor() as TextEdit).center_viewport_to_caret()
