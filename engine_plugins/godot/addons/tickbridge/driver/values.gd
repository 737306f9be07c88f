extends RefCounted
## Turns any value of the game into plain ones: null, bools, numbers, text, lists and maps.

const TickProblem := preload("problem.gd")
const MOST_ITEMS := 100_000
const MOST_CHARACTERS := 4_000_000
const MOST_DEPTH := 16
const _ROUNDING := 1e-6  # of a float of 32 bits, as a share of its size
const _PARTS := {
	TYPE_VECTOR2: ["x", "y"],
	TYPE_VECTOR2I: ["x", "y"],
	TYPE_VECTOR3: ["x", "y", "z"],
	TYPE_VECTOR3I: ["x", "y", "z"],
	TYPE_VECTOR4: ["x", "y", "z", "w"],
	TYPE_VECTOR4I: ["x", "y", "z", "w"],
	TYPE_QUATERNION: ["x", "y", "z", "w"],
	TYPE_COLOR: ["r", "g", "b", "a"],
	TYPE_RECT2: ["position", "size"],
	TYPE_RECT2I: ["position", "size"],
	TYPE_AABB: ["position", "size"],
	TYPE_TRANSFORM2D: ["x", "y", "origin"],
	TYPE_TRANSFORM3D: ["basis", "origin"],
	TYPE_BASIS: ["x", "y", "z"],
}

var _items := 0
var _characters := 0
var _is_too_deep := false
var _objects_above := []


## The plain value, or a problem if it is past a limit.
func convert(value: Variant) -> Variant:
	var plain: Variant = value if is_problem(value) else _convert(value, 0)
	if not _is_full():
		return plain
	var text := "the value is over %d items, %d characters or %d levels. Read a part of it"
	return TickProblem.new(text % [MOST_ITEMS, MOST_CHARACTERS, MOST_DEPTH]).final()


## Unlike `is`, it takes an object that has been freed.
static func is_problem(value: Variant) -> bool:
	return is_instance_valid(value) and value is TickProblem


## The names of a vector's components, or of the like.
static func parts_of(value: Variant) -> Array:
	return _PARTS.get(typeof(value), [])


## For plain values.
static func are_equal(found: Variant, wanted: Variant, tolerance: float) -> bool:
	if is_number(found) and is_number(wanted):
		var rounding: float = (
			_ROUNDING * absf(wanted) if found is float and is_finite(wanted) else 0.0
		)
		return found == wanted or absf(found - wanted) <= maxf(tolerance, rounding)
	if typeof(found) != typeof(wanted):
		return false
	if found is not Array and found is not Dictionary:
		return found == wanted
	var keys: Array = range(found.size()) if found is Array else found.keys()
	var is_alike: bool = found.size() == wanted.size() and (found is Array or wanted.has_all(keys))
	return (
		is_alike
		and keys.all(
			func(key: Variant) -> bool: return are_equal(found[key], wanted[key], tolerance)
		)
	)


static func is_number(value: Variant) -> bool:
	return value is int or value is float


func _is_full() -> bool:
	return _is_too_deep or _items > MOST_ITEMS or _characters > MOST_CHARACTERS


func _convert(value: Variant, depth: int) -> Variant:
	var type := typeof(value)
	_items += 1
	_is_too_deep = _is_too_deep or depth > MOST_DEPTH
	if _is_full() or type <= TYPE_FLOAT:
		return null if _is_full() else value
	if type == TYPE_OBJECT:
		return _convert_object(value, depth) if is_instance_valid(value) else null
	if type == TYPE_DICTIONARY:
		var map := {}
		var keys: Array = value.keys()  # One may be a freed object, by which nothing can be found.
		var items: Array = value.values()
		for at: int in keys.size():
			var key: Variant = keys[at] if typeof(keys[at]) == TYPE_INT else str(keys[at])
			map[key] = _convert(items[at], depth + 1)
		return map
	if type >= TYPE_ARRAY or type in _PARTS:
		var list := []
		for item: Variant in _PARTS.get(type, value):
			list.append(_convert(value[item] if type in _PARTS else item, depth + 1))
			if _is_full():
				break
		return list
	_characters += str(value).length()
	return str(value)


# A node is its path. Another object is its script's variables, or with none, its file or class.
func _convert_object(object: Object, depth: int) -> Variant:
	var node := object as Node
	if node:
		return str(node.get_path() if node.is_inside_tree() else node.get_name())
	var variables := {}
	for property: Dictionary in [] if object in _objects_above else object.get_property_list():
		if property["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE:
			variables[property["name"]] = object.get(property["name"])
	if variables.is_empty():
		var file: Variant = object.get(&"resource_path")
		return file if file else object.get_class()
	_objects_above.append(object)
	var plain: Variant = _convert(variables, depth)
	_objects_above.pop_back()
	return plain
