@tool
extends "overlay.gd"
## Draws a grid's lines, and fills each cell with the colour of each group that is in it.

const TickGridScan := preload("grid_scan.gd")

var _scan: TickGridScan


func _sketch(values: PackedFloat32Array) -> void:
	_scan = _sensor.call(&"_get_scan")
	_holder.set(&"transform", _scan.call(&"get_frame"))
	var color := Color(EMPTY_COLOR, 0.6 if Engine.is_editor_hint() else 0.12)
	_mesh.surface_begin(Mesh.PRIMITIVE_LINES)
	for column: int in _scan.cells.x + 1:
		_add(color, [_locate(column, 0), _locate(column, _scan.cells.y)])
	for row: int in _scan.cells.y + 1:
		_add(color, [_locate(0, row), _locate(_scan.cells.x, row)])
	_mesh.surface_end()
	if values.count(0.0) < values.size():
		_fill_cells(values)


func _fill_cells(values: PackedFloat32Array) -> void:
	var shape: PackedInt32Array = _sensor.call(&"_sensor_shape")
	var is_turned: bool = _sensor.get(&"axes") == TickSensor.GridAxes.ML_AGENTS
	_mesh.surface_begin(Mesh.PRIMITIVE_TRIANGLES)
	for h: int in shape[0]:
		for w: int in shape[1]:
			for c: int in shape[2]:
				if values[(h * shape[1] + w) * shape[2] + c] == 0.0:
					continue
				var cell := _scan.cells - Vector2i(h + 1, w + 1) if is_turned else Vector2i(w, h)
				_fill_cell(cell.x, cell.y, Color(get_group_color(c), 0.22))
	_mesh.surface_end()


func _fill_cell(column: int, row: int, color: Color) -> void:
	var first := _locate(column, row)
	var last := _locate(column + 1, row + 1)
	_add(color, [first, _locate(column + 1, row), last, first, last, _locate(column, row + 1)])


# A corner of the cells, counted from the left and the front.
func _locate(column: int, row: int) -> Vector3:
	var place := (Vector2(column, row) - Vector2(_scan.cells) / 2.0) * _scan.cell_size
	return Vector3(place.x, place.y, 0.0) if _sensor is Node2D else Vector3(place.x, 0.0, place.y)
