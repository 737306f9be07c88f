@tool
extends RefCounted
## Lets the addon, and every script that uses it, parse where its library is missing.
##
## The scripts beside this one then take the names of the library's classes. They cannot simply
## declare those names, since GDScript refuses a class that has the name of a native one.

const _FOLDER := "res://addons/tickbridge/no_library"
const _SCRIPTS := {
	&"ObservationWriter": "observation_writer.gd",
	&"TickAgentLink": "agent_link.gd",
	&"TickCommandLink": "command_link.gd",
	&"TickCounters": "counters.gd",
	&"TickRayCaster": "ray_caster.gd",
	&"TickRuntime": "runtime.gd",
	&"TickValueStream": "value_stream.gd",
}
const _EDITOR_FOLDER := _FOLDER + "/declared"
const _PACK_FILE := "tickbridge_stand_ins.pck"


static func has_library() -> bool:
	return ClassDB.class_exists(&"TickRuntime")


## Where Godot keeps its lists of classes and extensions.
static func get_data_folder() -> String:
	var setting := "application/config/use_hidden_project_data_directory"
	return "res://.godot" if ProjectSettings.get_setting(setting) else "res://godot"


## Call it before any script that uses the addon is loaded. A running game takes new global classes
## only from the list in a pack that it mounts, so this writes such a pack.
static func declare_in_game() -> void:
	var classes := ProjectSettings.get_global_class_list().duplicate()
	for type: StringName in _SCRIPTS:
		classes = classes.filter(func(entry: Dictionary) -> bool: return entry["class"] != type)
		var entry := {"class": type, "base": &"RefCounted", "language": &"GDScript", "icon": ""}
		entry.merge(
			{"path": _FOLDER.path_join(_SCRIPTS[type]), "is_abstract": false, "is_tool": true}
		)
		classes.append(entry)
	var list := ConfigFile.new()
	list.set_value("", "list", classes)
	# On the web, user:// would stay in the browser's storage.
	var pack := ("/tmp" if OS.has_feature("web") else "user://").path_join(_PACK_FILE)
	# Several copies of the game may start at once, so the pack is renamed into place.
	var draft := "%s.%d" % [pack, RandomNumberGenerator.new().randi()]
	list.save(draft + ".cfg")
	var packer := PCKPacker.new()
	packer.pck_start(draft)
	packer.add_file(get_data_folder().path_join("global_script_class_cache.cfg"), draft + ".cfg")
	packer.flush()
	DirAccess.remove_absolute(draft + ".cfg")
	DirAccess.rename_absolute(draft, pack)
	ProjectSettings.load_resource_pack(pack)


## The editor cannot work with a pack mounted, so there the names are declared in files that git
## ignores, for as long as the library is missing. Returns whether it changed any.
static func update_in_editor() -> bool:
	if has_library() != DirAccess.dir_exists_absolute(_EDITOR_FOLDER):
		return false
	if has_library():
		var folder := DirAccess.open(_EDITOR_FOLDER)
		folder.include_hidden = true
		for file: String in folder.get_files():
			folder.remove(file)
		return DirAccess.remove_absolute(_EDITOR_FOLDER) == OK
	DirAccess.make_dir_absolute(_EDITOR_FOLDER)
	_write(".gitignore", "*\n")
	for type: StringName in _SCRIPTS:
		_write(_SCRIPTS[type], '@tool\nclass_name %s\nextends "../%s"\n' % [type, _SCRIPTS[type]])
	return true


static func _write(file: String, text: String) -> void:
	FileAccess.open(_EDITOR_FOLDER.path_join(file), FileAccess.WRITE).store_string(text)
