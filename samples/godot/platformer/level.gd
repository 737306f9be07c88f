@tool
extends StaticBody2D
## Builds and draws the level from a map: # is ground, o a coin, ^ spikes, x a crate, @ the start.

signal coin_taken
signal crate_touched(crate: Area2D)

const TILE := 32.0  # pixels
const MAP: Array[String] = [
	"#............................#",
	"#............................#",
	"#............................#",
	"#............................#",
	"#........................o...#",
	"#...o...................###..#",
	"#..####......o...............#",
	"#.........######...###.......#",
	"#.......................x....#",
	"#.......................###..#",
	"#..............o.............#",
	"#............####..####......#",
	"#......o...................o.#",
	"#.@.......##.........^^......#",
	"##############################",
	"##############################",
	"##############################",
]

var start := Vector2.ZERO

var _map: Array[String] = MAP  # The editor shows this one.
var _coins := 0


func _draw() -> void:
	for row: int in _map.size():
		for column: int in _map[row].length():
			var corner := Vector2(column, row) * TILE
			match _map[row][column]:
				"#":
					_draw_ground(corner, row > 0 and _map[row - 1][column] != "#")
				"^":
					_draw_spikes(corner)
				"x":
					draw_rect(Rect2(corner + Vector2(4, 8), Vector2(24, 24)), Color("8a5a2b"))
					draw_rect(Rect2(corner + Vector2(7, 11), Vector2(18, 18)), Color("c98f4e"))


func build(map: Array[String]) -> void:
	_map = map
	for row: int in map.size():
		_add_ground(map[row], row)
		for column: int in map[row].length():
			_place(map[row][column], Vector2(column + 0.5, row + 0.5) * TILE)
	# The side walls go on above the screen.
	for column: float in [0.5, map[0].length() - 0.5]:
		var wall := _box(Vector2(1, 8) * TILE)
		wall.position = Vector2(column, -4) * TILE
		add_child(wall)


# One box for each run of tiles, since a body catches on the seams between boxes.
func _add_ground(letters: String, row: int) -> void:
	var first := letters.find("#")
	while first >= 0:
		var end := letters.length() - letters.substr(first).lstrip("#").length()
		var shape := _box(Vector2(end - first, 1) * TILE)
		shape.position = Vector2((first + end) / 2.0, row + 0.5) * TILE
		add_child(shape)
		first = letters.find("#", end)


func _place(letter: String, middle: Vector2) -> void:
	match letter:
		"@":
			start = middle
		"o":
			_coins += 1
			var coin := Coin.new()
			coin.taken.connect(coin_taken.emit)
			_add_area(coin, "Coin%d" % _coins, middle)
		"^":
			_add_area(Area2D.new(), "Spikes", middle + Vector2(0, 8)).body_entered.connect(_hurt)
		"x":
			var crate := _add_area(Area2D.new(), "Crate", middle)
			crate.body_entered.connect(_touch_crate.bind(crate))


func _add_area(area: Area2D, area_name: String, middle: Vector2) -> Area2D:
	area.name = area_name
	area.position = middle
	area.add_child(_box(Vector2(20, 20)))
	add_child(area, true)
	return area


func _hurt(body: Node2D) -> void:
	if body is Player:
		(body as Player).respawn()


func _touch_crate(body: Node2D, crate: Area2D) -> void:
	if body is Player:
		crate_touched.emit(crate)


func _draw_ground(corner: Vector2, has_grass: bool) -> void:
	draw_rect(Rect2(corner, Vector2(TILE, TILE)), Color("7a5639"))
	var pebble := Vector2(fmod(corner.x * 0.37 + corner.y, 22.0) + 5.0, fmod(corner.x * 0.61, 12.0))
	draw_circle(corner + pebble + Vector2(0, 15), 2.5, Color("654630"))
	if has_grass:
		draw_rect(Rect2(corner, Vector2(TILE, 7)), Color("62b84f"))
		for x: float in [5.3, 16.0, 26.7]:
			draw_circle(corner + Vector2(x, 6), 5.3, Color("62b84f"))


func _draw_spikes(corner: Vector2) -> void:
	for x: float in [0.0, 16.0]:
		var foot := corner + Vector2(x, TILE)
		var points := PackedVector2Array([foot, foot + Vector2(8, -18), foot + Vector2(16, 0)])
		draw_colored_polygon(points, Color("5d6b82"))


static func _box(size: Vector2) -> CollisionShape2D:
	var rectangle := RectangleShape2D.new()
	rectangle.size = size
	var shape := CollisionShape2D.new()
	shape.shape = rectangle
	return shape
