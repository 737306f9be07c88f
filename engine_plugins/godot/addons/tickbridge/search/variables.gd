extends RefCounted
## Reads the game's own state: its scripts' variables, where its pieces stand, and its tile maps.
##
## The objects of one script or scene are a kind, and are told of together. Their numbers are added
## up, and any other value becomes a hash, as a text. No getter of the game is called, and no
## object is kept alive.

const _OWN_FOLDER := "res://addons/tickbridge/"
const _MOST_READ := 40  # objects of one kind; the rest are only counted
const _FEW := 3
const _MOST_ITEMS := 64  # of a container that is not a plain list
const _MOST_FIELDS := 24  # of a dictionary whose numbers are told one by one
const _MOST_TILES := 2048
const _DEEPEST := 2  # objects within the objects that a node holds
const _STEP_2D := 8.0
const _STEP_3D := 0.5


class TickHolder:
	var depth := 0
	var digest := 0
	var was_hidden := false
	var is_interface := false
	## Numbers are floats, and hashes are ints.
	var values := {}
	var containers: Array = []
	var container_digests := {}
	var flags := ""
	var identity := ""
	var numbers := 0  # a hash of its whole numbers


## By the kind's name, its holders by their objects' ids.
var kinds := {}

var _holders := {}
var _counts := {}  # by kind, as last told
var _readable := {}  # by script: the variables that have no getter


static func kind_of(object: Object) -> String:
	var script: Script = object.get_script()
	if script and script.resource_path:
		return script.resource_path
	var node := object as Node
	if node and node.get_scene_file_path():
		return node.get_scene_file_path()
	var is_named := node != null and not node.get_name().begins_with("@")
	return object.get_class() + (" " + node.get_name().rstrip("0123456789") if is_named else "")


func follow(node: Node) -> void:
	var is_piece := node.get_scene_file_path() != "" and node.has_method(&"get_collision_layer")
	if node.get_script() or is_piece or node.has_method(&"get_used_cells"):
		_add(node, 0)


## What has been read of the node, or null.
func holder_of(node: Node) -> TickHolder:
	return _holders.get(node.get_instance_id())


## All values of each kind that has changed. A kind that is gone has none.
func take_changes(tells_all: bool) -> Dictionary:
	var changes := {}
	var done := 0
	while done < kinds.size():  # Reading a node may bring the kinds of the objects that it holds.
		for kind: String in kinds.keys().slice(done):
			done += 1
			if _read_kind(kind) or tells_all:
				changes[kind] = _sum_up(kinds[kind])
	return changes


func _add(object: Object, depth: int) -> void:
	var id := object.get_instance_id()
	if _holders.has(id):
		return
	var kind := kind_of(object)
	if not kind.begins_with(_OWN_FOLDER):
		_holders[id] = TickHolder.new()
		_holders[id].depth = depth
		_holders[id].is_interface = object is Node and _is_interface(object)
		kinds.get_or_add(kind, {})[id] = _holders[id]


# A Control that is the whole scene, or an autoload, may well hold the game itself.
static func _is_interface(node: Node) -> bool:
	var root := node.get_tree().root
	for _level: int in 3:
		if node.get_parent() == root or node is Node2D or node.is_class("Node3D"):
			return false
		if node is Control or node is CanvasLayer:
			return true
		node = node.get_parent()
	return false


func _read_kind(kind: String) -> bool:
	var holders: Dictionary = kinds[kind]
	var has_changed := false
	var count := 0
	for id: int in holders.keys():
		var object := instance_from_id(id)
		if object == null or (object is Node and not object.call(&"is_inside_tree")):
			holders.erase(id)
			_holders.erase(id)
			has_changed = true
			continue
		count += 1
		if count > _MOST_READ:
			continue
		var holder: TickHolder = holders[id]
		# The many pieces of a hidden map or list can wait until they show.
		var is_hidden: bool = object is CanvasItem and not object.call(&"is_visible_in_tree")
		if not (is_hidden and holder.was_hidden and holders.size() > _FEW):
			has_changed = _read(object, holder) or has_changed
		holder.was_hidden = is_hidden
	has_changed = has_changed or count != _counts.get(kind, 0)
	_counts[kind] = count
	return has_changed


func _read(object: Object, holder: TickHolder) -> bool:
	var members := _members_of(object)
	var has_changed := false
	for variable: Variant in holder.containers:
		has_changed = _read_container(variable, members.get(variable), holder) or has_changed
		members.erase(variable)  # A container may hold itself, which Godot cannot hash.
	if holder.digest != 0 and members.hash() == holder.digest:
		return has_changed
	holder.flags = ""
	holder.identity = ""
	holder.numbers = 0
	for variable: Variant in members.keys():
		var value: Variant = members[variable]
		if typeof(value) >= TYPE_DICTIONARY:
			holder.containers.append(variable)
			_read_container(variable, value, holder)
			members.erase(variable)
		else:
			_read_value(variable, value, holder)
	holder.digest = members.hash()
	return true


func _members_of(object: Object) -> Dictionary:
	var script: Script = object.get_script()
	var members := {}
	if script is GDScript and script.resource_path.ends_with(".gd"):
		members = inst_to_dict(object)
		members.erase("@path")
		members.erase("@subpath")
	elif script:
		for variable: String in _readable_variables(script):
			members[variable] = object.get(variable)
	if object is Node2D:
		members["@place"] = Vector2i((object.get(&"global_position") / _STEP_2D).round())
	elif object is Node and object.is_class("Node3D"):
		members["@place"] = Vector3i((object.get(&"global_position") / _STEP_3D).round())
	elif object is Control and script:
		members["@shown"] = object.get(&"visible")
	if object.is_class("GridMap"):
		members["@tiles"] = object.call(&"get_used_cells").size()
	elif object.is_class("TileMapLayer") or object.is_class("TileMap"):
		if object.call(&"get_used_rect").get_area() <= _MOST_TILES:
			var data := (
				&"tile_map_data" if object.is_class("TileMapLayer") else &"layer_0/tile_data"
			)
			members["@tiles"] = str(hash(object.get(data)))
	return members


func _readable_variables(script: Script) -> PackedStringArray:
	if not _readable.has(script):
		var methods := script.get_script_method_list().map(
			func(method: Dictionary) -> String: return method["name"]
		)
		var variables := PackedStringArray()
		for property: Dictionary in script.get_script_property_list():
			var has_getter: bool = "@%s_getter" % property["name"] in methods
			if property["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE and not has_getter:
				variables.append(property["name"])
		_readable[script] = variables
	return _readable[script]


func _read_value(variable: Variant, value: Variant, holder: TickHolder) -> void:
	match typeof(value):
		TYPE_INT, TYPE_FLOAT:
			holder.values[variable] = float(value) if absf(value) < 1e12 else 0.0
			holder.numbers = hash([holder.numbers, value]) if value is int else holder.numbers
		TYPE_BOOL:
			holder.flags += "1" if value else "0"
			holder.values["?%s" % variable] = float(value)
		TYPE_STRING, TYPE_STRING_NAME:
			holder.values[variable] = hash(value)
			holder.identity += str(value).left(40)
		TYPE_VECTOR2I, TYPE_VECTOR3I:
			var is_place: bool = variable == "@place"
			holder.values[variable if is_place else "%s.cell" % variable] = hash(value)
		TYPE_OBJECT:
			if is_instance_valid(value) and value.get_script():
				_read_object(variable, value, holder)
		TYPE_NIL:
			holder.values.erase(variable)


func _read_object(variable: Variant, object: Object, holder: TickHolder) -> void:
	var label := kind_of(object)
	if object is Resource:
		label += object.get(&"resource_path")
		holder.identity += label
	if object is not Node and holder.depth < _DEEPEST:
		_add(object, holder.depth + 1)
	holder.values[variable] = label.hash()


func _read_container(variable: Variant, container: Variant, holder: TickHolder) -> bool:
	if typeof(container) < TYPE_DICTIONARY:
		return false
	var digest := _digest(container, _DEEPEST)
	if holder.container_digests.get(variable) == digest:
		return false
	holder.container_digests[variable] = digest
	holder.values[variable] = digest
	holder.values["%s.size" % variable] = float(container.size())
	if container is Dictionary and container.size() <= _MOST_FIELDS:
		# A loop over the dictionary itself never ends if a key is an object that has been freed.
		for field: Variant in container.keys():
			var is_named := typeof(field) in [TYPE_STRING, TYPE_STRING_NAME]
			if is_named and typeof(container[field]) in [TYPE_INT, TYPE_FLOAT]:
				_read_value("%s.%s" % [variable, field], container[field], holder)
	return true


# Nothing here may depend on an object's id or address, which differ between two equal games.
static func _digest(container: Variant, depth: int) -> int:
	if typeof(container) > TYPE_ARRAY:
		return hash(container) if container.size() <= _MOST_TILES else container.size()
	var parts := [container.size()]
	if container is Dictionary and container.size() > _MOST_TILES:
		return container.size()
	var items: Array = container.values() if container is Dictionary else container
	if container is Dictionary and container and typeof(container.keys()[0]) < TYPE_RID:
		parts.append(container.keys().hash())
	if items.is_typed() and items.get_typed_builtin() < TYPE_RID:
		return items.hash()
	for item: Variant in items.slice(0, _MOST_ITEMS):
		var type := typeof(item)
		if type < TYPE_RID:
			parts.append(item)
		elif type >= TYPE_DICTIONARY and depth > 1:
			parts.append(_digest(item, depth - 1))
	return parts.hash()


static func _sum_up(holders: Dictionary) -> Dictionary:
	if holders.is_empty():
		return {}
	var sums := {"@count": float(holders.size())}
	if holders.values()[0].is_interface:
		sums["@interface"] = ""
	var order := 0
	for holder: TickHolder in holders.values().slice(0, _MOST_READ):
		order = hash([order, holder.numbers])
		for variable: Variant in holder.values:
			var value: Variant = holder.values[variable]
			var sum: Variant = sums.get(variable)
			sums[variable] = value + sum if typeof(sum) == typeof(value) else value
	for variable: Variant in sums:
		if sums[variable] is int:
			sums[variable] = str(sums[variable])
	if holders.size() > 1:  # Sums stay as they are when two pieces swap their values.
		sums["@order"] = str(order)
	return sums
