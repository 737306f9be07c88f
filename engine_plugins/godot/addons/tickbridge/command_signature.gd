extends RefCounted
## What a command takes, and the conversion of arguments to its declared types.
##
## Godot does not describe a lambda's parameters. It takes exactly as many arguments as it has, and
## Godot's own check of their types is the only one.

const ANY_NUMBER := -1

# The types that a list of numbers can become, with their size and the type of their components.
const _VECTORS := {
	TYPE_VECTOR2: [2, TYPE_FLOAT],
	TYPE_VECTOR2I: [2, TYPE_INT],
	TYPE_VECTOR3: [3, TYPE_FLOAT],
	TYPE_VECTOR3I: [3, TYPE_INT],
	TYPE_VECTOR4: [4, TYPE_FLOAT],
	TYPE_VECTOR4I: [4, TYPE_INT],
	TYPE_QUATERNION: [4, TYPE_FLOAT],
	TYPE_COLOR: [4, TYPE_FLOAT],
}
const _ITEM_OF_PACKED := {
	TYPE_PACKED_INT32_ARRAY: TYPE_INT,
	TYPE_PACKED_INT64_ARRAY: TYPE_INT,
	TYPE_PACKED_FLOAT32_ARRAY: TYPE_FLOAT,
	TYPE_PACKED_FLOAT64_ARRAY: TYPE_FLOAT,
	TYPE_PACKED_STRING_ARRAY: TYPE_STRING,
	TYPE_PACKED_VECTOR2_ARRAY: TYPE_VECTOR2,
	TYPE_PACKED_VECTOR3_ARRAY: TYPE_VECTOR3,
}

var least: int
var most: int
var _parameters: Array = []


func _init(function: Callable) -> void:
	most = function.get_argument_count()
	least = most
	var method := _find_method(function)
	var declared: Array = method.get("args", [])
	var bound := function.get_bound_arguments_count()
	if method.is_empty() or bound < 0 or declared.size() - bound != most:
		return
	_parameters = declared.slice(0, most)
	var defaults: Array = method["default_args"]
	least = mini(declared.size() - defaults.size(), most)
	if method["flags"] & METHOD_FLAG_VARARG:
		most = ANY_NUMBER


## The parameters' names.
func describe() -> String:
	var names := PackedStringArray()
	for parameter: Dictionary in _parameters:
		names.append(str(parameter["name"]))
	return ", ".join(names)


## Converts the arguments in place. Returns what is wrong with them, or an empty String.
func convert(arguments: Array) -> String:
	for index: int in mini(arguments.size(), _parameters.size()):
		var parameter: Dictionary = _parameters[index]
		var type: int = parameter["type"]
		var given: Variant = arguments[index]
		if type == TYPE_NIL or (type == TYPE_OBJECT and given == null and index >= least):
			continue
		arguments[index] = to_declared(given, parameter)
		if arguments[index] == null:
			return "'%s' %s" % [parameter["name"], describe_mismatch(given, parameter)]
	return ""


## As [method convert], for a caller whose count of arguments nobody has checked.
func check_and_convert(arguments: Array) -> String:
	if arguments.size() >= least and (arguments.size() <= most or most == ANY_NUMBER):
		return self.convert(arguments)
	return "it takes the arguments (%s), and was given %d" % [describe(), arguments.size()]


## The value as the type that a parameter or a property is [param declared] with, or null.
static func to_declared(value: Variant, declared: Dictionary) -> Variant:
	if declared["hint"] == PROPERTY_HINT_ARRAY_TYPE:
		return _to_typed_array(value, str(declared["hint_string"]))
	if declared["type"] == TYPE_OBJECT and value is Object:
		return value if _is_of_class(value, declared["class_name"]) else null
	return _to_type(value, declared["type"])


static func describe_mismatch(value: Variant, declared: Dictionary) -> String:
	var expected := type_string(declared["type"])
	if declared["hint"] == PROPERTY_HINT_ARRAY_TYPE:
		expected = "Array[%s]" % declared["hint_string"]
	elif declared["type"] == TYPE_OBJECT:
		expected = str(declared["class_name"])
	var actual: String = value.get_class() if value is Object else type_string(typeof(value))
	actual = "TickTensor" if value is TickTensor else actual
	return "must be of type %s, not this %s" % [expected, actual]


# A script's class with no global name is declared as the built-in one that it extends.
static func _is_of_class(object: Object, wanted: String) -> bool:
	var script: Script = object.get_script()
	while script != null and script.get_global_name() != wanted:
		script = script.get_base_script()
	return script != null or wanted.is_empty() or object.is_class(wanted)


static func _find_method(function: Callable) -> Dictionary:
	var target := function.get_object()
	if target == null:
		return {}
	var methods := target.get_method_list()
	if target is Script:
		methods = (target as Script).get_script_method_list() + methods
	# An override is listed after Godot's own method, and before a base script's.
	var script := target.get_script() as Script
	if script != null:
		methods = script.get_script_method_list() + methods
	for method: Dictionary in methods:
		if method["name"] == function.get_method():
			return method
	return {}


# These return null where a value would be lost or made up, as Godot's own conversions allow.
static func _to_type(value: Variant, type: int) -> Variant:
	var given := typeof(value)
	if given == type:
		return value
	var widens := given == TYPE_INT and type == TYPE_FLOAT
	if widens or (given == TYPE_STRING and type in [TYPE_STRING_NAME, TYPE_NODE_PATH]):
		return type_convert(value, type)
	if value is TickTensor and value.shape.size() == 1:
		var values: Variant = value.values
		return values if typeof(values) == type else _to_type(Array(values), type)
	if given == TYPE_ARRAY and type in _VECTORS:
		return _to_vector(value, type)
	if given == TYPE_ARRAY and type in _ITEM_OF_PACKED:
		return _to_packed(value, type)
	return null


static func _to_items(list: Array, type: int) -> Variant:
	var items := list.map(func(item: Variant) -> Variant: return _to_type(item, type))
	return null if items.has(null) else items


static func _to_vector(list: Array, type: int) -> Variant:
	var components: Variant = _to_items(list, _VECTORS[type][1])
	if components == null or list.size() != _VECTORS[type][0]:
		return null
	var vector: Variant = type_convert(null, type)
	for index: int in list.size():
		vector[index] = components[index]
		if _VECTORS[type][1] == TYPE_INT and vector[index] != components[index]:
			return null
	return vector


static func _to_packed(list: Array, type: int) -> Variant:
	var items: Variant = _to_items(list, _ITEM_OF_PACKED[type])
	if items == null:
		return null
	var packed: Variant = type_convert(items, type)
	return null if type == TYPE_PACKED_INT32_ARRAY and Array(packed) != items else packed


static func _to_typed_array(value: Variant, item_name: String) -> Variant:
	var list: Variant = _to_type(value, TYPE_ARRAY)
	for type: int in range(TYPE_BOOL, TYPE_MAX):
		if list != null and type != TYPE_OBJECT and type_string(type) == item_name:
			var items: Variant = _to_items(list, type)
			return null if items == null else Array(items, type, &"", null)
	return null
