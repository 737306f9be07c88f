extends RefCounted
## Reads and writes a node's properties, and calls its methods. Each returns a problem if it cannot.

const TickNames := preload("../input/names.gd")
const TickProblem := preload("problem.gd")
const TickSignature := preload("../command_signature.gd")
const TickValues := preload("values.gd")


## [param path] leads through objects, maps, lists and vectors, as in "stats.cards.0.cost".
static func read(node: Node, path: String) -> Variant:
	var chain: Variant = _follow(node, path)
	return chain if chain is TickProblem else chain[-1][1]


static func read_plain(node: Node, path: String) -> Variant:
	return TickValues.new().convert(read(node, path))


static func write(node: Node, path: String, value: Variant) -> Variant:
	var chain: Variant = _follow(node, path)
	if chain is TickProblem:
		return chain
	value = _convert(chain[-2][1], chain[-1][0], chain[-1][1], value)
	if TickValues.is_problem(value):
		value.text = '"%s" of %s %s' % [path, TickNames.path_of(node), value.text]
		return value
	# A vector is a copy, so it is written back, up to the first holder that is not one.
	for index: int in range(chain.size() - 1, 0, -1):
		var holder: Variant = chain[index - 1][1]
		holder[chain[index][0]] = value
		if typeof(holder) in [TYPE_OBJECT, TYPE_DICTIONARY, TYPE_ARRAY]:
			break
		value = holder
	return null


## [param path] may lead to another object's method, as in "stats.heal".
static func call_method(node: Node, path: String, arguments: Array) -> Variant:
	var method := path.replace(":", ".").split(".")[-1]
	var object: Variant = node if method == path else read(node, path.left(-method.length() - 1))
	if TickValues.is_problem(object):
		return object
	if not is_instance_valid(object) or not object.has_method(method):
		var text := '%s has no method "%s"' % [TickNames.path_of(node), path]
		var methods: Array = object.get_method_list() if is_instance_valid(object) else []
		return TickProblem.new(text).among(method, _names_of(methods)).final()
	var function := Callable(object, method)
	var wrong := TickSignature.new(function).check_and_convert(arguments)
	if wrong:
		return TickProblem.new("%s of %s: %s" % [path, TickNames.path_of(node), wrong]).final()
	var result: Variant = function.callv(arguments)
	# A method that awaits goes on as the game's time passes.
	var awaits: bool = is_instance_valid(result) and result.get_class() == "GDScriptFunctionState"
	return null if awaits else result


# Pairs of a key and its value, from the node on.
static func _follow(node: Node, path: String) -> Variant:
	var chain := [[null, node]]
	for part: String in [path] if path in node else Array(path.replace(":", ".").split(".")):
		var holder: Variant = chain[-1][1]
		var key: Variant = _find_key(holder, part)
		if key == null:
			var text := '%s has no property "%s"' % [TickNames.path_of(node), path]
			var problem := TickProblem.new(text).among(part, _keys_of(holder))
			# What a map, a list or a variable holds may yet change.
			return problem.final() if is_instance_valid(holder) else problem
		chain.append([key, holder[key]])
	return chain


static func _find_key(holder: Variant, part: String) -> Variant:
	var type := typeof(holder)
	if type == TYPE_OBJECT:
		return part if is_instance_valid(holder) and part in holder else null
	if type == TYPE_DICTIONARY and part in holder:
		return part
	if type == TYPE_DICTIONARY:
		return int(part) if part.is_valid_int() and int(part) in holder else null
	if type >= TYPE_ARRAY and part.is_valid_int():
		return int(part) if int(part) >= -holder.size() and int(part) < holder.size() else null
	return part if part in TickValues.parts_of(holder) else null


static func _keys_of(holder: Variant) -> Array:
	if is_instance_valid(holder):
		return _names_of(holder.get_property_list())
	if typeof(holder) == TYPE_DICTIONARY:
		return holder.keys().map(func(key: Variant) -> String: return str(key))
	return TickValues.parts_of(holder)


static func _names_of(members: Array) -> Array:
	return members.map(func(member: Dictionary) -> String: return member["name"])


static func _convert(holder: Variant, key: Variant, old: Variant, value: Variant) -> Variant:
	var declared := {"type": typeof(old), "hint": PROPERTY_HINT_NONE, "class_name": &""}
	if typeof(holder) == TYPE_OBJECT:
		var listed: Array = holder.get_property_list().filter(
			func(property: Dictionary) -> bool: return property["name"] == key
		)
		declared = listed[0] if listed else declared
	elif typeof(holder) == TYPE_DICTIONARY or (holder is Array and not holder.is_typed()):
		declared["type"] = TYPE_NIL
	if typeof(old) == TYPE_ARRAY and old.is_typed():
		declared["hint"] = PROPERTY_HINT_ARRAY_TYPE
		declared["hint_string"] = type_string(old.get_typed_builtin())
	if declared["type"] == TYPE_NIL:
		# It takes anything, but a list that replaces a vector is meant as one.
		declared["type"] = typeof(old)
		var alike: Variant = TickSignature.to_declared(value, declared) if value is Array else null
		return value if alike == null else alike
	var converted: Variant = TickSignature.to_declared(value, declared)
	if converted == null and not (value == null and declared["type"] == TYPE_OBJECT):
		return TickProblem.new(TickSignature.describe_mismatch(value, declared)).final()
	return converted
