class_name TickTensor
extends RefCounted
## A row-major array with a shape, as a command's argument or result. Python sees a numpy array.

enum Element {
	BOOL, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FLOAT32, FLOAT64, STRING
}

const _ELEMENT_OF_ARRAY := {
	TYPE_PACKED_BYTE_ARRAY: Element.UINT8,
	TYPE_PACKED_INT32_ARRAY: Element.INT32,
	TYPE_PACKED_INT64_ARRAY: Element.INT64,
	TYPE_PACKED_FLOAT32_ARRAY: Element.FLOAT32,
	TYPE_PACKED_FLOAT64_ARRAY: Element.FLOAT64,
	TYPE_PACKED_STRING_ARRAY: Element.STRING,
}

## A packed array. BOOL is held in a [PackedByteArray]; INT8, INT16 and UINT16 in a
## [PackedInt32Array]; UINT32 and UINT64 in a [PackedInt64Array].
var values: Variant
## In a result, one dimension may be negative, and one value may stand for the whole shape.
## In an argument, both are already spelt out.
var shape: PackedInt32Array
## Follows from the array's type, unless it is set afterwards.
var element: TickTensor.Element


func _init(
	packed_values: Variant = PackedFloat32Array(), dimensions: PackedInt32Array = [-1]
) -> void:
	values = packed_values
	shape = dimensions
	element = _ELEMENT_OF_ARRAY.get(typeof(packed_values), Element.FLOAT32)
