class_name ForageView
extends Node2D
## The looks of each arena, and the score. It never changes the game.

const FLOOR_COLOR: Color = Color(0.1, 0.135, 0.19)
const WALL_COLOR: Color = Color(0.3, 0.42, 0.62)
const FOOD_COLOR: Color = Color(0.35, 0.92, 0.5)
const HAZARD_COLOR: Color = Color(1.0, 0.32, 0.3)
const AGENT_COLOR: Color = Color(1.0, 0.87, 0.45)
const RIPPLE_SECONDS: float = 0.45

var _eaten: int = 0
var _hurt: int = 0
var _score: Label = Label.new()


func _ready() -> void:
	_score.position = Vector2(18, 14)
	_score.add_theme_font_size_override(&"font_size", 24)
	# Outside the world, where no agent's camera sees it.
	var overlay: CanvasLayer = CanvasLayer.new()
	overlay.add_child(_score)
	add_child(overlay)


func _process(_delta: float) -> void:
	_score.text = "Food eaten  %d        Hurt  %d" % [_eaten, _hurt]


func watch(agents: Array[ForageAgent], by_camera: bool) -> void:
	# The game ticks 30 times a second. A camera sensor must see those very ticks.
	get_tree().physics_interpolation = not by_camera
	for agent: ForageAgent in agents:
		var arena: ForageArena = agent.arena
		_paint(arena, _draw_arena)
		_paint(agent.body, _draw_agent)
		for food: Area2D in arena.food:
			_paint(food, _draw_food)
		for hazard: Area2D in arena.hazards:
			_paint(hazard, _draw_hazard)
		if by_camera:
			_add_inset(agent)
		agent.ate.connect(_on_ate.bind(arena))
		agent.got_hurt.connect(_on_got_hurt.bind(arena))


## Shows what the agent's camera sees, in a corner of its arena.
func _add_inset(agent: ForageAgent) -> void:
	var inset: TextureRect = TextureRect.new()
	inset.texture = (agent.get_node("camera") as TickCameraSensor).get_texture()
	inset.texture_filter = CanvasItem.TEXTURE_FILTER_NEAREST
	inset.position = agent.arena.position - ForageArena.HALF_SIZE
	inset.scale = Vector2(2, 2)
	var frame: ReferenceRect = ReferenceRect.new()
	frame.editor_only = false
	frame.border_color = WALL_COLOR
	frame.size = inset.texture.get_size()
	inset.add_child(frame)
	_score.add_sibling(inset)


func _paint(item: Node2D, painter: Callable) -> void:
	item.draw.connect(painter.bind(item))
	item.queue_redraw()


func _draw_arena(item: Node2D) -> void:
	var box: StyleBoxFlat = StyleBoxFlat.new()
	box.bg_color = FLOOR_COLOR
	box.border_color = WALL_COLOR
	box.set_border_width_all(4)
	box.set_corner_radius_all(8)
	# Its smoothing goes by the size of the window, which must not change what a camera sees.
	box.anti_aliasing = false
	item.draw_style_box(box, Rect2(-ForageArena.HALF_SIZE, ForageArena.HALF_SIZE * 2.0).grow(4.0))


func _draw_agent(item: Node2D) -> void:
	item.draw_circle(Vector2.ZERO, ForageAgent.RADIUS, AGENT_COLOR, true, -1.0, true)
	for side: float in [-1.0, 1.0]:
		item.draw_circle(Vector2(4.0 * side, -4.5), 2.2, FLOOR_COLOR, true, -1.0, true)


func _draw_food(item: Node2D) -> void:
	item.draw_circle(Vector2.ZERO, ForageArena.FOOD_RADIUS - 1.0, FOOD_COLOR, true, -1.0, true)
	item.draw_circle(Vector2(-2.5, -2.5), 2.0, FOOD_COLOR.lightened(0.6), true, -1.0, true)


func _draw_hazard(item: Node2D) -> void:
	var spikes: PackedVector2Array = []
	for index: int in 20:
		var reach: float = ForageArena.HAZARD_RADIUS + (2.0 if index % 2 else -4.0)
		spikes.append(Vector2.from_angle(index * TAU / 20.0) * reach)
	item.draw_colored_polygon(spikes, HAZARD_COLOR)
	item.draw_circle(Vector2.ZERO, 4.0, HAZARD_COLOR.darkened(0.5), true, -1.0, true)


func _draw_ripple(item: Node2D) -> void:
	item.draw_arc(Vector2.ZERO, 12.0, 0.0, TAU, 32, Color.WHITE, 1.5, true)


func _on_ate(place: Vector2, arena: ForageArena) -> void:
	_eaten += 1
	_add_ripple(arena.to_global(place), FOOD_COLOR, 2.2)


func _on_got_hurt(place: Vector2, arena: ForageArena) -> void:
	_hurt += 1
	_add_ripple(arena.to_global(place), HAZARD_COLOR, 5.0)


func _add_ripple(place: Vector2, color: Color, growth: float) -> void:
	var ripple: Node2D = Node2D.new()
	ripple.position = place
	ripple.modulate = color
	ripple.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	_score.add_sibling(ripple)
	_paint(ripple, _draw_ripple)
	var tween: Tween = ripple.create_tween().set_parallel()
	tween.tween_property(ripple, "scale", Vector2.ONE * growth, RIPPLE_SECONDS)
	tween.tween_property(ripple, "modulate:a", 0.0, RIPPLE_SECONDS)
	tween.finished.connect(ripple.queue_free)
