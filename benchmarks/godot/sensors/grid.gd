extends "field.gd"
## One agent with a counting grid, and with a baseline sensor that asks about each of its cells.

const Turner: GDScript = preload("turner.gd")
const CELL: float = 32.0

var side: int = 20
var inside: int = 0
var outside: int = 0


class QueryPerCell:
	extends TickSensor

	var side: int

	var _query: PhysicsShapeQueryParameters2D = PhysicsShapeQueryParameters2D.new()

	func _sensor_shape() -> PackedInt32Array:
		var box: RectangleShape2D = RectangleShape2D.new()
		box.size = Vector2(CELL, CELL) * 0.998  # The grid sensor does not count a touch either.
		_query.shape = box
		return [side, side, GROUPS.size()]

	func _sensor_write(writer: ObservationWriter) -> void:
		var space: PhysicsDirectSpaceState2D = get_viewport().world_2d.direct_space_state
		var counts: PackedFloat32Array = []
		counts.resize(side * side * GROUPS.size())
		var first: Vector2 = Vector2.ONE * (1 - side) / 2.0
		for row: int in side:
			for column: int in side:
				_query.transform = Transform2D(0.0, (first + Vector2(column, row)) * CELL)
				for hit: Dictionary in space.intersect_shape(_query, 16):
					var group: int = 0 if hit["collider"].is_in_group(GROUPS[0]) else 1
					counts[(row * side + column) * GROUPS.size() + group] += 1.0
		writer.add_floats(counts)


func _ready() -> void:
	var area: Rect2 = Rect2().grow(side * CELL / 2.0)
	_scatter(inside, area, 10.0)
	_scatter(outside, Rect2(area.end + Vector2(CELL, CELL), area.size * 5.0), 10.0)
	var sensor: TickGridSensor2D = TickGridSensor2D.new()
	sensor.name = "grid"
	sensor.detectable_groups = GROUPS
	sensor.cells = Vector2i(side, side)
	sensor.cell_size = Vector2(CELL, CELL)
	sensor.encoding = TickSensor.GridEncoding.COUNTING
	var baseline: QueryPerCell = QueryPerCell.new()
	baseline.name = "baseline"
	baseline.side = side
	var agent: TickAgent = Turner.new()
	agent.add_child(sensor)
	agent.add_child(baseline)
	add_child(agent)
