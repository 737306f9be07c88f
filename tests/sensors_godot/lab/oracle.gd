extends RefCounted
## What a counting grid should hold, by the physics engine's own word on each cell.


## `share` scales each cell, so that the test can leave out those that a shape only grazes.
func count_cells(sensor: Node, share: float) -> PackedInt32Array:
	var counts := PackedInt32Array()
	for row: int in sensor.cells.y:
		for column: int in sensor.cells.x:
			var cell := Vector2(column + 0.5, row + 0.5) - Vector2(sensor.cells) / 2.0
			var ask := _ask_2d if sensor is Node2D else _ask_3d
			var shapes := {}
			for hit: Dictionary in ask.call(sensor, cell * sensor.cell_size, share):
				shapes[[hit["rid"], hit["shape"]]] = hit["collider"]
			for group: String in sensor.detectable_groups:
				counts.append(shapes.values().filter(_is_in.bind(group)).size())
	return counts


func _is_in(collider: Node, group: String) -> bool:
	return collider.is_in_group(group)


func _ask_2d(sensor: TickGridSensor2D, centre: Vector2, share: float) -> Array:
	var query := PhysicsShapeQueryParameters2D.new()
	query.shape = RectangleShape2D.new()
	query.shape.size = sensor.cell_size * share
	query.collide_with_areas = true
	query.transform = sensor.global_transform.translated_local(centre)
	return sensor.get_world_2d().direct_space_state.intersect_shape(query, 256)


func _ask_3d(sensor: TickGridSensor3D, centre: Vector2, share: float) -> Array:
	var box := BoxShape3D.new()
	box.margin = 0.0
	box.size = Vector3(sensor.cell_size.x * share, sensor.height, sensor.cell_size.y * share)
	var query := PhysicsShapeQueryParameters3D.new()
	query.shape = box
	query.collide_with_areas = true
	query.transform = sensor.global_transform.translated_local(Vector3(centre.x, 0, centre.y))
	return sensor.get_world_3d().direct_space_state.intersect_shape(query, 256)
