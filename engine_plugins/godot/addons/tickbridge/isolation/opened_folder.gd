extends RefCounted
## Stands in for the result of DirAccess.open where a method is called on it at once. The stand-in
## of that method's argument could not name it, since Godot works out arguments first.

const Files := preload("files.gd")
const TickOpenedFolder := preload("opened_folder.gd")

var _folder: DirAccess


static func around(folder: DirAccess) -> TickOpenedFolder:
	if folder == null:
		return null
	var opened := TickOpenedFolder.new()
	opened._folder = folder
	return opened


func make_dir(path: String) -> Error:
	return _folder.make_dir(_on_disk(Files.made(path, _folder)))


func make_dir_recursive(path: String) -> Error:
	return _folder.make_dir_recursive(_on_disk(Files.made(path, _folder)))


func remove(path: String) -> Error:
	return _folder.remove(_on_disk(Files.removed(path, _folder)))


func rename(from: String, to: String) -> Error:
	return _folder.rename(_on_disk(Files.removed(from, _folder)), _target(to))


func copy(from: String, to: String, chmod_flags := -1) -> Error:
	return _folder.copy(_on_disk(Files.read(from, _folder)), _target(to), chmod_flags)


func create_link(source: String, target: String) -> Error:
	return _folder.create_link(source, _target(target))


func _target(path: String) -> String:
	return _on_disk(Files.written(path, _folder))


static func _on_disk(path: String) -> String:
	return ProjectSettings.globalize_path(path) if path.begins_with("res://") else path
