extends RefCounted
## Keeps a rewritten script's DirAccess on the project's real folder.
##
## Once a pack is loaded, Godot answers for res:// from a list that cannot be written to, shows
## hidden files and lacks empty folders. Before Godot 4.4 it has only the pack's own files.

static var _project := ProjectSettings.globalize_path("res://")


static func on_disk(path: Variant) -> Variant:
	var is_text := path is String or path is StringName
	return ProjectSettings.globalize_path(path) if is_text and path.begins_with("res://") else path


## The receiver may be an object of the game's own, with a method of the same name.
static func on_disk_for(path: Variant, receiver: Variant) -> Variant:
	return on_disk(path) if is_instance_valid(receiver) and receiver is DirAccess else path


static func as_opened(folder: String, receiver: Variant) -> String:
	var is_in_project := receiver is DirAccess and (folder + "/").begins_with(_project)
	return "res://" + folder.substr(_project.length()) if is_in_project else folder
