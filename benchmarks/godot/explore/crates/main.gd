extends Control
## A puzzle: the arrow keys push crates onto goals, and Z undoes a move. It has four planted bugs.

const _TILE := 60.0
const _MOVES := {
	KEY_LEFT: Vector2i.LEFT, KEY_RIGHT: Vector2i.RIGHT, KEY_UP: Vector2i.UP, KEY_DOWN: Vector2i.DOWN
}
# # is a wall, @ the player, $ a crate, and . a goal.
const _LEVELS: Array[String] = [
	"#######/#     #/# @$  #/#     #/#    .#/#######",
	"########/#      #/# $  # #/#@ $  .#/#     .#/########",
	"########/#.  #  #/#  $   #/# #@$ .#/#  $   #/#.     #/########",
]

var level := 0
var player := Vector2i.ZERO
var crates: Array[Vector2i] = []

var _walls: Array[Vector2i] = []
var _goals: Array[Vector2i] = []
var _history: Array[Array] = []


func _ready() -> void:
	_load_level()


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if not key.pressed:
		return
	if key.keycode in _MOVES:
		_move(_MOVES[key.keycode])
	elif key.keycode == KEY_Z and _history:
		_undo()
	elif key.keycode == KEY_R:
		_load_level()
	queue_redraw()


func _draw() -> void:
	var layers := {
		Color.DIM_GRAY: _walls, Color.SEA_GREEN: _goals, Color.PERU: crates, Color.WHITE: [player]
	}
	for color: Color in layers:
		for cell: Vector2i in layers[color]:
			draw_rect(Rect2(Vector2(cell) * _TILE, Vector2.ONE * _TILE).grow(-3.0), color)


func _load_level() -> void:
	for cells: Array in [crates, _walls, _goals, _history]:
		cells.clear()
	var rows := _LEVELS[level].split("/")
	var lists := {"#": _walls, "$": crates, ".": _goals}
	for y: int in rows.size():
		for x: int in rows[y].length():
			lists.get(rows[y][x], []).append(Vector2i(x, y))
			player = Vector2i(x, y) if rows[y][x] == "@" else player


func _move(way: Vector2i) -> void:
	var next := player + way
	var pushed := crates.find(next)
	if next in _walls or (pushed >= 0 and (next + way in _walls or next + way in crates)):
		return
	_history.append([player, crates.duplicate()])
	player = next
	if pushed >= 0:
		crates[pushed] += way
		if crates.all(_goals.has):
			_finish_level()


func _undo() -> void:
	var before: Array = _history.pop_back()
	if crates.filter(_goals.has).size() > before[1].filter(_goals.has).size():
		push_error("Planted: a crate that is taken back off its goal stays lit.")
	player = before[0]
	crates.assign(before[1])


func _finish_level() -> void:
	if level == 0:
		push_error("Planted: the first level has no fanfare.")
	elif level == 1:
		push_error("Planted: the second level has no score.")
	else:
		push_error("Planted: the last level has no ending.")
	level = (level + 1) % _LEVELS.size()
	_load_level()
