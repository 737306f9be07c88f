extends Object
## Stands in for the paths that a game writes and reads.
##
## A file that the game may not write goes to its private folder, where its later reads find it.
## A receiver is null where it is not known, and may be an object of the game's own.

const Isolation := preload("isolation.gd")
# The receiver of a call that is known to be Godot's own.
const _ENGINE := &"engine"
const _WRITERS: PackedStringArray = [
	"AudioStreamWAV", "ConfigFile", "GLTFDocument", "Image", "PCKPacker"
]

static var _has_diverted := false


static func open(path: String, flags: FileAccess.ModeFlags) -> FileAccess:
	return FileAccess.open(_to_open(path, flags), flags)


static func open_compressed(
	path: String, flags: FileAccess.ModeFlags, mode := FileAccess.COMPRESSION_FASTLZ
) -> FileAccess:
	return FileAccess.open_compressed(_to_open(path, flags), flags, mode)


static func open_encrypted(
	path: String, flags: FileAccess.ModeFlags, key: PackedByteArray, iv := PackedByteArray()
) -> FileAccess:
	var arguments := [_to_open(path, flags), flags, key] + ([iv] if iv else [])
	return FileAccess.open_encrypted.callv(arguments)


static func open_encrypted_with_pass(
	path: String, flags: FileAccess.ModeFlags, password: String
) -> FileAccess:
	return FileAccess.open_encrypted_with_pass(_to_open(path, flags), flags, password)


static func save_resource(resource: Resource, path := "", flags := 0) -> Error:
	if resource and path.is_empty():
		path = resource.resource_path
	return ResourceSaver.save(resource, written(path), flags)


static func save_settings() -> Error:
	var path: String = written("res://project.godot")
	return (
		ProjectSettings.save() if path.begins_with("res://") else ProjectSettings.save_custom(path)
	)


static func move_to_trash(path: String) -> Error:
	if not Isolation.holds("files"):
		return OS.move_to_trash(path)
	return DirAccess.remove_absolute(removed(path))  # The trash is the user's own.


## Returns the path that takes the write.
static func written(value: Variant, receiver: Variant = _ENGINE) -> Variant:
	var path := _held_path(value, receiver)
	if path.is_empty():
		return value
	_has_diverted = true
	Isolation.report("files", [ProjectSettings.localize_path(path)])
	var stand_in := _stand_in(path)
	if DirAccess.dir_exists_absolute(path.get_base_dir()):
		DirAccess.make_dir_recursive_absolute(stand_in.get_base_dir())
	return stand_in


## For a method whose name only Godot's classes are likely to have.
static func exported(value: Variant, receiver: Variant) -> Variant:
	return written(value, _ENGINE if receiver == null else receiver)


static func packed(value: Variant, receiver: Variant) -> Variant:
	return written(value) if Isolation.is_any(receiver, ["ZIPPacker"]) else value


static func made(value: Variant, receiver: Variant = _ENGINE) -> Variant:
	var path := _held_path(value, receiver)
	return value if path and DirAccess.dir_exists_absolute(path) else written(value, receiver)


## Only what the game itself wrote there can be moved or removed.
static func removed(value: Variant, receiver: Variant = _ENGINE) -> Variant:
	var path := _held_path(value, receiver)
	if path.is_empty():
		return value
	Isolation.stop("files", [ProjectSettings.localize_path(path)])
	return _stand_in(path)


static func read(value: Variant, receiver: Variant = null) -> Variant:
	if not (_has_diverted and Isolation.is_text(value)):
		return value
	var stand_in := _stand_in(_whole_path(value, receiver))
	return stand_in if FileAccess.file_exists(stand_in) else value


static func _to_open(path: String, flags: FileAccess.ModeFlags) -> String:
	if flags == FileAccess.READ:
		return read(path)
	var opened: String = written(path)
	if opened != path and flags == FileAccess.READ_WRITE and not FileAccess.file_exists(opened):
		if FileAccess.file_exists(path):
			var copy := FileAccess.open(opened, FileAccess.WRITE)
			copy.store_buffer(FileAccess.get_file_as_bytes(path))
	return opened


## The whole path if the game may not change it, and otherwise nothing.
static func _held_path(value: Variant, receiver: Variant) -> String:
	if not (Isolation.holds("files") and Isolation.is_text(value) and value):
		return ""
	if receiver == null:
		if str(value).is_relative_path():  # It may be a name that the game's own method takes.
			return ""
	elif not (is_same(receiver, _ENGINE) or receiver is DirAccess):
		if not Isolation.is_any(receiver, _WRITERS):
			return ""
	var path := _whole_path(value, receiver)
	var settings := Isolation.settings
	var is_free: bool = settings["elsewhere"] and not _starts_with_any(path, settings["protected"])
	return "" if is_free or _starts_with_any(path, settings["writable"]) else path


static func _whole_path(path: String, receiver: Variant) -> String:
	if path.is_relative_path():  # Godot runs in the project's folder.
		var folder: String = receiver.get_current_dir() if receiver is DirAccess else "res://"
		path = folder.path_join(path)
	return ProjectSettings.globalize_path(path).simplify_path()


## Windows and macOS ignore case.
static func _starts_with_any(path: String, starts: Array) -> bool:
	for start: String in starts:
		if (path + "/").to_lower().begins_with(start.to_lower()):
			return true
	return false


static func _stand_in(path: String) -> String:
	return str(Isolation.settings["diverted"]).path_join(path.replace(":", "").lstrip("/"))
