extends Node


class Matrix:
	var rows: int
	var columns: int
	var values := PackedFloat64Array()

	func _init(row_count: int, column_count: int) -> void:
		rows = row_count
		columns = column_count
		values.resize(rows * columns)


func _ready() -> void:
	TickBridge.add_command("create", _create)
	TickBridge.add_command("read", _read)
	TickBridge.add_command("print", _print)
	TickBridge.add_command("scale", _scale)
	TickBridge.add_command("neg", _scale.bind(-1.0))
	TickBridge.add_command("abs", _map.bind(absf))
	TickBridge.add_command("add", _zip.bind(func(x: float, y: float) -> float: return x + y))
	TickBridge.add_command("subtract", _zip.bind(func(x: float, y: float) -> float: return x - y))
	TickBridge.add_command("multiply", _zip.bind(func(x: float, y: float) -> float: return x * y))
	TickBridge.add_command("matmul", _matmul)
	TickBridge.add_command("release", TickBridge.remove_object)


func _create(tensor: TickTensor) -> Matrix:
	if tensor.shape.size() != 2 or tensor.element != TickTensor.Element.FLOAT64:
		TickBridge.refuse_arguments("a matrix is float64, with two dimensions")
		return null
	var matrix := Matrix.new(tensor.shape[0], tensor.shape[1])
	matrix.values = tensor.values
	return matrix


func _read(a: Matrix) -> TickTensor:
	return TickTensor.new(a.values, [a.rows, a.columns])


func _print(a: Matrix) -> void:
	print("%d x %d: %s" % [a.rows, a.columns, a.values])


func _scale(a: Matrix, factor: float) -> Matrix:
	return _map(a, func(x: float) -> float: return x * factor)


func _map(a: Matrix, operation: Callable) -> Matrix:
	var result := Matrix.new(a.rows, a.columns)
	for i: int in a.values.size():
		result.values[i] = operation.call(a.values[i])
	return result


func _zip(a: Matrix, b: Matrix, operation: Callable) -> Matrix:
	if a.rows != b.rows or a.columns != b.columns:
		TickBridge.refuse_arguments("the shapes differ")
		return null
	var result := Matrix.new(a.rows, a.columns)
	for i: int in a.values.size():
		result.values[i] = operation.call(a.values[i], b.values[i])
	return result


func _matmul(a: Matrix, b: Matrix) -> Matrix:
	if a.columns != b.rows:
		TickBridge.refuse_arguments("a has %d columns, but b has %d rows" % [a.columns, b.rows])
		return null
	var result := Matrix.new(a.rows, b.columns)
	for row: int in a.rows:
		for column: int in b.columns:
			for k: int in a.columns:
				var product := a.values[row * a.columns + k] * b.values[k * b.columns + column]
				result.values[row * b.columns + column] += product
	return result
