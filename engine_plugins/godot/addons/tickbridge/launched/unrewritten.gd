extends RefCounted
## Does what it can for a script that the rewrite never saw: one in an export or in a binary scene.
##
## Only the names that such a script uses can be known. It is seeded as its node enters the tree and
## again when that is ready, so what it draws in between, or later, by a new seed still differs.

const TickChance := preload("chance.gd")
const _WARNING := "%s uses `%s`, and cannot be rewritten to follow the seed and the tick. %s"
const _CURE_EXPORT := "If its runs differ, launch the project in place of its export."
const _CURE_BINARY := "If its runs differ, save the script as a file, or its scene as text."
const _SOURCES_OF_CHANCE: Array[String] = ["randomize", "RandomNumberGenerator", "Time"]
const _SEEDING: Array[String] = ["seed", "set_seed"]
# A compiled script stores each name as its length and its characters, which are masked with this.
const _NAME_MASK := 0xB6B6B6B6
const _HEADER_BYTES := 12

var _bridge: Node
var _is_export := OS.has_feature("template")
# By a script's id, those of the names above that it or a base uses.
var _names := {}


func _init(bridge: Node) -> void:
	_bridge = bridge


## Call it for each node that enters the tree.
func watch(node: Node) -> void:
	var script: Script = node.get_script()
	if script == null or node.is_node_ready():
		return
	var names := _names_in(script)
	if _SEEDING.any(names.has):  # The game may have chosen its seeds, and they must stand.
		return
	if "randomize" in names or "RandomNumberGenerator" in names:
		_seed_generators(node)
		node.ready.connect(_on_ready.bind(node, names), CONNECT_ONE_SHOT)


func _on_ready(node: Node, names: Array) -> void:
	_seed_generators(node)
	if "randomize" in names and _bridge.call(&"get_seed", -1) != -1:
		TickChance.randomize_global()


func _seed_generators(node: Node) -> void:
	for property: Dictionary in (node.get_script() as Script).get_script_property_list():
		if property["type"] == TYPE_NIL or property["class_name"] == &"RandomNumberGenerator":
			TickChance.reseed(node.get(property["name"]))


func _names_in(script: Script) -> Array:
	var id := script.get_instance_id()
	if id not in _names:
		var own := _read_names(script) if _is_unseen(script.resource_path) else []
		for name: String in _SOURCES_OF_CHANCE:
			if name in own:
				var cure := _CURE_EXPORT if _is_export else _CURE_BINARY
				_bridge.call(&"report_warning", _WARNING % [script.resource_path, name, cure])
				break
		var base := script.get_base_script()
		_names[id] = own + (_names_in(base) if base else [])
	return _names[id]


func _is_unseen(path: String) -> bool:
	if path.begins_with("res://addons/tickbridge/") or path.begins_with("res://addons/godot_rl_"):
		return false
	return _is_export or path.get_slice("::", 0).get_extension() in ["scn", "res"]


static func _read_names(script: Script) -> Array:
	var wanted := _SOURCES_OF_CHANCE + _SEEDING
	var path := script.resource_path.get_basename() + ".gdc"
	if not FileAccess.file_exists(path):
		var source := script.source_code
		return wanted.filter(func(name: String) -> bool: return _is_used(name, source))
	var file := FileAccess.get_file_as_bytes(path)
	var size := file.decode_u32(_HEADER_BYTES - 4)
	var tokens := file.slice(_HEADER_BYTES)
	var stored := (
		(tokens.decompress(size, FileAccess.COMPRESSION_ZSTD) if size else tokens).hex_encode()
	)
	return wanted.filter(func(name: String) -> bool: return _as_stored(name) in stored)


static func _is_used(name: String, source: String) -> bool:
	return (name + "." in source or name + "(" in source) or (name in _SEEDING and name in source)


static func _as_stored(name: String) -> String:
	var words := PackedInt32Array([name.length()])
	for index: int in name.length():
		words.append(name.unicode_at(index) ^ _NAME_MASK)
	return words.to_byte_array().hex_encode()
