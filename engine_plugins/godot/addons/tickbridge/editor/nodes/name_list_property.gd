@tool
extends EditorProperty
## Edits an array of names, or a dictionary of numbers by name, with a picker.

const TickNameList := preload("name_list.gd")

var _list: TickNameList


func _init(list: TickNameList) -> void:
	_list = list
	add_child(_list)
	set_bottom_editor(_list)
	_list.changed.connect(_store)


func _update_property() -> void:
	var value: Variant = get_edited_object().get(get_edited_property())
	var entries := {}
	for text: Variant in value:
		var number: Variant = value[text] if value is Dictionary else 0.0
		entries[str(text)] = float(number) if number is float or number is int else 0.0
	_list.set_entries(entries)


func _store() -> void:
	var earlier: Variant = get_edited_object().get(get_edited_property())
	var value: Variant = _list.get_entries()
	if earlier is Array:
		var names: Array = value.keys()
		value = earlier.duplicate()  # which keeps its type
		value.assign(names)
	elif earlier is PackedStringArray:
		value = PackedStringArray(value.keys())
	if value != earlier:
		emit_changed(get_edited_property(), value)
