extends RefCounted
## One call of a command: its arguments as Variants, and its result as msgpack.

## As tb_failure.
enum TickFailure { FAILED, WRONG_ARGUMENTS, BAD_HANDLE, UNKNOWN_COMMAND }
## As tb_type.
enum TickWire { NIL, BOOL, INT, UINT, FLOAT, TEXT, BYTES, LIST, MAP, TENSOR, HANDLE }

const MAX_NESTING := 31
const _KEY_TYPES := [TYPE_NIL, TYPE_BOOL, TYPE_INT, TYPE_FLOAT, TYPE_STRING, TYPE_STRING_NAME]

var _stream := TickValueStream.new()
var _link: TickCommandLink
var _handle_of: Callable


func _init(link: TickCommandLink, handle_of: Callable) -> void:
	_link = link
	_handle_of = handle_of


## Only the first failure counts.
func fail(failure: TickFailure, text: String) -> void:
	_link.fail(failure, text)


func has_failed() -> bool:
	return _link.has_failed()


func read_arguments() -> Array:
	return _read_list(_stream.open_arguments())


func pack(value: Variant, depth: int = 0) -> void:
	match typeof(value):
		TYPE_NIL:
			_stream.pack_nil()
		TYPE_BOOL:
			_stream.pack_bool(value)
		TYPE_INT:
			_stream.pack_int(value)
		TYPE_FLOAT:
			_stream.pack_float(value)
		TYPE_STRING, TYPE_STRING_NAME, TYPE_NODE_PATH:
			_stream.pack_text(str(value))
		TYPE_PACKED_BYTE_ARRAY:
			_stream.pack_bytes(value)
		TYPE_VECTOR2, TYPE_VECTOR2I:
			_pack_list([value.x, value.y], depth)
		TYPE_VECTOR3, TYPE_VECTOR3I:
			_pack_list([value.x, value.y, value.z], depth)
		TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_QUATERNION, TYPE_COLOR:
			_pack_list([value[0], value[1], value[2], value[3]], depth)
		TYPE_ARRAY, TYPE_PACKED_STRING_ARRAY, TYPE_PACKED_VECTOR2_ARRAY, TYPE_PACKED_VECTOR3_ARRAY:
			_pack_list(Array(value), depth)
		TYPE_PACKED_INT32_ARRAY, TYPE_PACKED_INT64_ARRAY:
			_pack_object(TickTensor.new(value))
		TYPE_PACKED_FLOAT32_ARRAY, TYPE_PACKED_FLOAT64_ARRAY:
			_pack_object(TickTensor.new(value))
		TYPE_DICTIONARY:
			_pack_map(value, depth)
		TYPE_OBJECT:
			_pack_object(value if is_instance_valid(value) else null)
		var type:
			var text := "its result holds a %s, which cannot be sent. Return its parts"
			fail(TickFailure.FAILED, text % type_string(type))


func _read() -> Variant:
	var wire := _stream.next()
	var value: Variant = _stream.get_value()
	match wire:
		TickWire.LIST:
			return _read_list(value)
		TickWire.MAP:
			var map := {}
			for _entry: int in value:
				var key: Variant = _read()
				map[key] = _read()
			return map
		TickWire.TENSOR:
			var tensor := TickTensor.new(value, _stream.get_shape())
			tensor.element = _stream.get_element() as TickTensor.Element
			return tensor
		TickWire.HANDLE:
			if not is_instance_id_valid(value):
				fail(TickFailure.BAD_HANDLE, "a handle is stale: its object has been freed")
			return instance_from_id(value)
	return value


func _read_list(count: int) -> Array:
	var list := []
	for _item: int in count:
		list.append(_read())
	return list


func _fits(depth: int) -> bool:
	if depth >= MAX_NESTING:
		fail(TickFailure.FAILED, "its result is nested over 32 deep, or holds itself")
	return not has_failed()


func _pack_list(list: Array, depth: int) -> void:
	if _fits(depth):
		_stream.pack_list(list.size())
		for item: Variant in list:
			pack(item, depth + 1)


func _pack_map(map: Dictionary, depth: int) -> void:
	if _fits(depth):
		_stream.pack_map(map.size())
		for key: Variant in map.keys():
			if typeof(key) not in _KEY_TYPES:
				var text := "its result has a %s as a key. Use text or numbers"
				fail(TickFailure.FAILED, text % type_string(typeof(key)))
				return
			pack(key, depth + 1)
			pack(map[key], depth + 1)


func _pack_object(object: Object) -> void:
	var tensor := object as TickTensor
	if object == null:
		_stream.pack_nil()
	elif tensor != null:
		_stream.pack_tensor(tensor.element, tensor.shape, tensor.values)
	elif not has_failed():
		_stream.pack_handle(_handle_of.call(object))
