extends RefCounted
## Hashes a game's state, so that two plays of the same length can be compared.
##
## The focus and what the mouse hovers over are left out: they change in a game that hears nothing.

const _DEEPEST := 4  # objects within objects
# What plays is not saved with a scene, so Godot does not list it among the stored properties.
const _UNSTORED: Array[StringName] = [&"playing", &"current_animation", &"size", &"position"]


## A hash for each node's built-in properties, and one for each of its script's variables. The keys
## are made of places in the tree, since Godot numbers the names that it makes up.
static func take(tree: SceneTree, bridge: Node) -> Dictionary:
	var hashes := {"paused": int(tree.paused), "time scale": hash(Engine.time_scale)}
	_add(tree.root, "", bridge, hashes, {})
	return hashes


static func _add(
	node: Node, key: String, bridge: Node, hashes: Dictionary, seen: Dictionary
) -> void:
	var built_in := [node.get_class()]
	for property: Dictionary in node.get_property_list():
		var property_name: String = property["name"]
		var usage: int = property["usage"]
		if usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			hashes["%s:%s" % [key, property_name]] = _hash(node.get(property_name), _DEEPEST, seen)
		elif property_name == "button_pressed" and node is BaseButton and not node.toggle_mode:
			continue  # It only says that a key is held on the button.
		elif usage & PROPERTY_USAGE_STORAGE or property_name in _UNSTORED:
			built_in.append(_hash(node.get(property_name), _DEEPEST, seen))
	if node is MenuButton or node is OptionButton:  # Its menu is an internal child.
		built_in.append(node.get_popup().visible)
	hashes[key] = built_in.hash()
	var index := 0
	for child: Node in node.get_children():
		var is_tooltip: bool = child is Popup and child.theme_type_variation == &"TooltipPanel"
		if child != bridge and not is_tooltip:
			_add(child, "%s/%d" % [key, index], bridge, hashes, seen)
			index += 1


# Nothing here may depend on an object's id, which each input event moves on.
static func _hash(value: Variant, depth: int, seen: Dictionary) -> int:
	if depth < 0:
		return 0
	var parts := []
	match typeof(value):
		TYPE_ARRAY:
			for item: Variant in value:
				parts.append(_hash(item, depth - 1, seen))
		TYPE_DICTIONARY:
			parts = [_hash(value.keys(), depth, seen), _hash(value.values(), depth, seen)]
		TYPE_OBJECT:
			return _hash_object(value, depth, seen) if is_instance_valid(value) else 0
		TYPE_CALLABLE, TYPE_SIGNAL, TYPE_RID:
			pass
		_:
			return hash(value)
	return parts.hash()


static func _hash_object(object: Object, depth: int, seen: Dictionary) -> int:
	if object is Node:
		return 1 + (object.get_index(true) if object.get_parent() else 0)
	if seen.has(object):
		return seen[object]
	seen[object] = 0
	var parts := [object.get_class(), object.resource_path if object is Resource else ""]
	var wanted := PROPERTY_USAGE_SCRIPT_VARIABLE
	if object is Material or object.is_class("Environment"):
		wanted |= PROPERTY_USAGE_STORAGE
	elif object.get_script() == null:
		wanted = 0
	for property: Dictionary in object.get_property_list() if wanted else []:
		if property["usage"] & wanted:
			parts.append(_hash(object.get(property["name"]), depth - 1, seen))
	seen[object] = parts.hash()
	return seen[object]
