extends Control
## A tower defence: choose a kind, and click a plot to build. A click on a tower upgrades it, and a
## right click sells it. It has five planted bugs.

const _PRICES := {"Archer": 20, "Cannon": 60}
const _ROAD := 270.0
const _REACH := 170.0

var gold := 50
var lives := 5
var wave := 0
var chosen := ""
var levels: Array[int] = [0, 0, 0, 0]

var _plots: Array[ColorRect] = []
var _enemies: Array[Vector2] = []  # how far each has come, and its health


func _ready() -> void:
	var bar := HBoxContainer.new()
	add_child(bar)
	for title: String in ["Archer", "Cannon", "Next wave"]:
		var button := Button.new()
		button.text = title
		button.pressed.connect(_choose.bind(title) if title in _PRICES else _send_wave)
		bar.add_child(button, true)
	for index: int in levels.size():
		var plot := ColorRect.new()
		plot.name = "Plot%d" % (index + 1)
		plot.position = Vector2(140 + 200 * index, 180 + 140 * (index % 2))
		plot.size = Vector2(40, 40)
		plot.gui_input.connect(_on_plot_input.bind(index))
		add_child(plot)
		_plots.append(plot)


func _physics_process(_delta: float) -> void:
	for index: int in _enemies.size():
		_enemies[index].x += 4.0
	for index: int in levels.size():
		_plots[index].color = Color.DARK_OLIVE_GREEN.lerp(Color.GOLD, levels[index] / 3.0)
		_shoot(_plots[index].get_rect().get_center(), levels[index])
	if _enemies and (_enemies[0].y <= 0.0 or _enemies[0].x > size.x):
		_remove_first_enemy()
	queue_redraw()


func _draw() -> void:
	draw_line(Vector2(0.0, _ROAD), Vector2(size.x, _ROAD), Color.TAN, 30.0)
	for enemy: Vector2 in _enemies:
		draw_circle(Vector2(enemy.x, _ROAD), 10.0, Color.DARK_RED)


func _choose(kind: String) -> void:
	chosen = kind


func _send_wave() -> void:
	if _enemies:
		return
	wave += 1
	if wave == 6:
		push_error("Planted: the sixth wave has no boss.")
	for index: int in 3:
		_enemies.append(Vector2(-150.0 * index, 40.0 * wave))


func _shoot(from: Vector2, damage: int) -> void:
	if _enemies and from.distance_to(Vector2(_enemies[0].x, _ROAD)) < _REACH:
		_enemies[0].y -= damage


func _remove_first_enemy() -> void:
	var enemy: Vector2 = _enemies.pop_front()
	if enemy.y <= 0.0:
		gold += 12
		return
	lives -= 1
	if lives == 0:
		push_error("Planted: a defeat has no screen.")
		get_tree().reload_current_scene()


func _on_plot_input(event: InputEvent, index: int) -> void:
	var click := event as InputEventMouseButton
	if not (click and click.pressed):
		return
	if click.button_index == MOUSE_BUTTON_RIGHT and levels[index] > 0:
		_sell(index)
	elif click.button_index == MOUSE_BUTTON_LEFT and levels[index] in [1, 2]:
		_upgrade(index)
	elif click.button_index == MOUSE_BUTTON_LEFT and levels[index] == 0 and chosen:
		_build(index)


func _build(index: int) -> void:
	if gold >= _PRICES[chosen]:
		gold -= _PRICES[chosen]
		levels[index] = 1
		if chosen == "Cannon":
			push_error("Planted: a cannon has no sprite.")
	chosen = ""


func _upgrade(index: int) -> void:
	if gold < 30 * levels[index]:
		return
	gold -= 30 * levels[index]
	levels[index] += 1
	if levels[index] == 3:
		push_error("Planted: the third level of a tower has no range.")


func _sell(index: int) -> void:
	push_error("Planted: a sold tower is freed twice.")
	gold += 10 * levels[index]
	levels[index] = 0
