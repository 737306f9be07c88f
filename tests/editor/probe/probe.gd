@tool
extends EditorPlugin
## In an editor started with `-- --probe=FOLDER`: runs each question that appears in that folder.

var _folder := ""
var _is_answering := false


func _enter_tree() -> void:
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--probe="):
			_folder = argument.trim_prefix("--probe=")
	set_process(not _folder.is_empty())


func _process(_delta: float) -> void:
	var question := _folder.path_join("question.gd")
	if _is_answering or not FileAccess.file_exists(question):
		return
	_is_answering = true
	var script := GDScript.new()
	script.source_code = FileAccess.get_file_as_string(question)
	DirAccess.remove_absolute(question)
	var answer := {}
	if script.reload() == OK:
		var asker: RefCounted = script.new()
		answer["value"] = await asker.call(&"answer")
	FileAccess.open(_folder.path_join("draft"), FileAccess.WRITE).store_string(
		JSON.stringify(answer)
	)
	DirAccess.rename_absolute(_folder.path_join("draft"), _folder.path_join("answer.json"))
	_is_answering = false
