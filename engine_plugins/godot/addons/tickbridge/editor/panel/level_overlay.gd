@tool
extends Node
## Draws an exploration's heat map and marks over the open scene. It adds nothing to that scene.

## The 2D viewport must be drawn again.
signal changed

const TickPlaces := preload("places.gd")
const TickWidgets := preload("widgets.gd")
const _VERSION := 1  # of maps.json
const _COLD := Color(0.15, 0.4, 1.0, 0.55)
const _HOT := Color(1.0, 0.7, 0.0, 0.85)
const _ROLES := {"target": "success", "missed": "warning"}  # Any other mark is a finding.
const _TILES_ACROSS := 48.0
const _LARGEST_TILE := {2.0: 48.0, 3.0: 1.0}  # pixels and metres, by the number of dimensions
const _MARK_RADIUS := 7.0
const _LONGEST_LABEL := 48

var shows_heat := true
var shows_marks := true

var _levels := {}  # by scene
var _level := {}  # the open scene's
var _tiles := {}  # the colors of its heat map, by each tile's middle
var _heights := {}  # in 3D, each tile's highest visit. Its middle may be below the ground.
var _tile_size := 1.0


## Reads a maps.json. If there is none, nothing is drawn.
func read(file: String) -> void:
	_levels.clear()
	var maps := TickPlaces.read_json(file)
	if maps.get("version") == float(_VERSION):
		for level: Dictionary in maps["levels"]:
			_levels[level["scene"]] = level
	update()


func has_levels() -> bool:
	return not _levels.is_empty()


## The scenes that have a map.
func get_scenes() -> Array:
	return _levels.keys()


func update() -> void:
	_level = _levels.get(TickPlaces.get_open_scene(), {})
	_lay_tiles()
	for child: Node in get_children():
		child.queue_free()
	# The 3D viewports show the world of the editor's own tree, which this node is in.
	if _level.get("dimensions") == 3.0:
		add_child(_make_heat_3d())
		for mark: Dictionary in _get_marks():
			add_child(_make_mark_3d(mark))
	changed.emit()


func draw_2d(canvas: Control) -> void:
	if _level.get("dimensions") != 2.0:
		return
	var to_screen := EditorInterface.get_editor_viewport_2d().global_canvas_transform
	for middle: Vector3 in _tiles:
		var area := Rect2(middle.x, middle.y, 0, 0).grow(_tile_size / 2.0)
		canvas.draw_rect(to_screen * area, _tiles[middle])
	var font := canvas.get_theme_font(&"bold", &"EditorFonts")
	var font_size := canvas.get_theme_font_size(&"bold_size", &"EditorFonts")
	var radius := TickWidgets.scaled(_MARK_RADIUS)
	for mark: Dictionary in _get_marks():
		var color := _color_of_mark(mark)
		var trail := PackedVector2Array(mark["trail"].map(_to_2d))
		if trail.size() > 1 and mark["kind"] not in _ROLES:
			canvas.draw_polyline(to_screen * trail, color, radius / 4.0, true)
		var place := to_screen * _to_2d(mark["position"])
		canvas.draw_circle(place, radius * 1.25, Color.BLACK, true, -1.0, true)
		canvas.draw_circle(place, radius, color, true, -1.0, true)
		var start := place + Vector2(1.8 * radius, 0.35 * font_size)
		var text := _label_of(mark)
		canvas.draw_string_outline(font, start, text, 0, -1, font_size, roundi(radius), Color.BLACK)
		canvas.draw_string(font, start, text, 0, -1, font_size, Color.WHITE)


# The file's cells may be far too small to see.
func _lay_tiles() -> void:
	_tiles.clear()
	_heights.clear()
	var cells: Array = _level.get("heat", []) if shows_heat else []
	if cells.is_empty():
		return
	var places := cells.map(func(cell: Array) -> Vector3: return _to_3d(cell.slice(0, -1) + [0.0]))
	var bounds := AABB(places[0], Vector3.ZERO)
	for place: Vector3 in places:
		bounds = bounds.expand(place)
	var largest: float = _LARGEST_TILE[_level["dimensions"]]
	_tile_size = clampf(bounds.get_longest_axis_size() / _TILES_ACROSS, largest / 8.0, largest)
	_tile_size = maxf(_tile_size, _level["cell_size"])
	var visits := {}
	for index: int in cells.size():
		var middle: Vector3 = places[index].snappedf(_tile_size)
		visits[middle] = visits.get(middle, 0.0) + cells[index][-1]
		_heights[middle] = maxf(_heights.get(middle, -INF), places[index].y)
	var most: float = maxf(visits.values().max(), 1.0)
	for middle: Vector3 in visits:
		_tiles[middle] = _COLD.lerp(_HOT, log(1.0 + visits[middle]) / log(1.0 + most))


func _get_marks() -> Array:
	var has_place := func(mark: Dictionary) -> bool: return mark["position"] != null
	return _level["marks"].filter(has_place) if shows_marks else []


func _make_heat_3d() -> MultiMeshInstance3D:
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	var tile := BoxMesh.new()
	tile.size = Vector3(0.9, 0.1, 0.9) * _tile_size
	tile.material = material
	var tiles := MultiMesh.new()
	tiles.transform_format = MultiMesh.TRANSFORM_3D
	tiles.use_colors = true
	tiles.mesh = tile
	tiles.instance_count = _tiles.size()
	var middles := _tiles.keys()
	for index: int in tiles.instance_count:
		var place: Vector3 = middles[index]
		place.y = _heights[place] + tile.size.y
		tiles.set_instance_transform(index, Transform3D(Basis.IDENTITY, place))
		tiles.set_instance_color(index, _tiles[middles[index]])
	var made := MultiMeshInstance3D.new()
	made.multimesh = tiles
	made.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	return made


# It keeps its size at any distance, and shows through the level.
func _make_mark_3d(mark: Dictionary) -> Label3D:
	var made := Label3D.new()
	made.text = "%s\n●\n " % _label_of(mark)
	made.position = _to_3d(mark["position"])
	made.modulate = _color_of_mark(mark)
	made.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	made.fixed_size = true
	made.no_depth_test = true
	made.render_priority = 2  # over the heat map, as is its outline
	made.outline_render_priority = 1
	made.pixel_size = 0.002
	made.outline_size = 14
	made.font = EditorInterface.get_editor_theme().get_font(&"bold", &"EditorFonts")
	made.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	return made


static func _color_of_mark(mark: Dictionary) -> Color:
	return TickWidgets.color(_ROLES.get(mark["kind"], "error"))


static func _label_of(mark: Dictionary) -> String:
	var text: String = mark["label"].get_slice("\n", 0)
	return text.left(_LONGEST_LABEL - 1) + "…" if text.length() > _LONGEST_LABEL else text


static func _to_2d(place: Array) -> Vector2:
	return Vector2(place[0], place[1])


static func _to_3d(place: Array) -> Vector3:
	return Vector3(place[0], place[1], place[2])
