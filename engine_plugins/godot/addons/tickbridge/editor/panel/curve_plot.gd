@tool
extends Control
## The mean return of each behavior over the steps of its training.

const TickWidgets := preload("widgets.gd")
const _MOST_POINTS := 600
const _HUE_STEP := 0.38

## By behavior, a PackedVector2Array of steps and mean returns.
var curves := {}:
	set(value):
		curves = value
		queue_redraw()


func _init() -> void:
	size_flags_horizontal = SIZE_EXPAND_FILL
	size_flags_stretch_ratio = 1.8
	custom_minimum_size.x = TickWidgets.scaled(160)
	clip_contents = true


func add_point(behavior: String, steps: float, mean_return: float) -> void:
	var points: PackedVector2Array = curves.get(behavior, PackedVector2Array())
	if points.size() >= 2 * _MOST_POINTS:
		for index: int in _MOST_POINTS:
			points[index] = points[index * 2]
		points.resize(_MOST_POINTS)
	points.append(Vector2(steps, mean_return))
	curves[behavior] = points
	queue_redraw()


func _draw() -> void:
	draw_style_box(get_theme_stylebox(&"normal", &"RichTextLabel"), Rect2(Vector2.ZERO, size))
	var line := get_theme_font(&"font", &"Label").get_height(_font_size())
	var ink := Color(TickWidgets.color("font"), 0.7)
	var area := Rect2(Vector2.ZERO, size).grow_individual(
		-3 * line, -1.5 * line, -line, -1.3 * line
	)
	var bounds := _find_bounds()
	if not (bounds.has_area() and area.has_area()):
		_write(size / 2.0, "The learning curve shows here.", ink, 0.5)
		return
	var zoom := area.size / bounds.size * Vector2(1, -1)
	var corner := Vector2(area.position.x, area.end.y)
	var to_screen := Transform2D(0.0, zoom, 0.0, corner - bounds.position * zoom)
	for value: float in _ticks(bounds.position.y, bounds.end.y, area.size.y / (1.6 * line)):
		var left := to_screen * Vector2(0, value)
		draw_line(left, Vector2(area.end.x, left.y), Color(ink, 0.15))
		_write(left - Vector2(0.3 * line, 0), _abbreviate(value), ink, 1.0)
	for value: float in _ticks(0.0, bounds.end.x, area.size.x / (4 * line)):
		var foot := to_screen * Vector2(value, bounds.position.y)
		_write(foot + Vector2(0, 0.7 * line), _abbreviate(value), ink, 0.5)
	var legend := Vector2(0.5 * line, 0.7 * line)
	legend.x += _write(legend, "Mean return by steps", ink, 0.0) + line
	var color := TickWidgets.color("accent")
	for behavior: String in curves:
		var points: PackedVector2Array = to_screen * (curves[behavior] as PackedVector2Array)
		if points.size() > 1:
			draw_polyline(points, color, TickWidgets.scaled(1.5), true)
		if points:
			draw_circle(points[-1], TickWidgets.scaled(3), color)
			var latest := "%s %s" % [behavior, _abbreviate(curves[behavior][-1].y)]
			legend.x += _write(legend, latest, color, 0.0) + line
		color.h = fmod(color.h + _HUE_STEP, 1.0)


func _find_bounds() -> Rect2:
	var all := PackedVector2Array()
	for points: PackedVector2Array in curves.values():
		all.append_array(points)
	if all.is_empty():
		return Rect2()
	var bounds := Rect2(0, all[0].y, 1, 0)
	for point: Vector2 in all:
		bounds = bounds.expand(point)
	var margin := maxf(bounds.size.y * 0.05, maxf(absf(bounds.end.y), 1.0) * 0.005)
	return bounds.grow_individual(0, margin, 0, margin)


func _font_size() -> int:
	return roundi(get_theme_font_size(&"font_size", &"Label") * 0.9)


# An alignment of 0 begins the text at the place, and 1 ends it there. Returns its width.
func _write(place: Vector2, text: String, color: Color, alignment: float) -> float:
	var font := get_theme_font(&"font", &"Label")
	var width := font.get_string_size(text, HORIZONTAL_ALIGNMENT_LEFT, -1, _font_size()).x
	var start := place + Vector2(-width * alignment, 0.35 * _font_size())
	draw_string(font, start, text, HORIZONTAL_ALIGNMENT_LEFT, -1, _font_size(), color)
	return width


# Round numbers between the two, and about as many as are wanted or fewer.
static func _ticks(low: float, high: float, wanted: float) -> PackedFloat64Array:
	var rough := (high - low) / maxf(wanted, 2.5)
	var step := pow(10.0, floorf(log(rough) / log(10.0)))
	for factor: float in [1.0, 2.0, 5.0, 10.0]:
		if step * factor >= rough:
			step *= factor
			break
	var ticks := PackedFloat64Array()
	for index: int in range(ceili(low / step), floori(high / step) + 1):
		ticks.append(index * step)
	return ticks


static func _abbreviate(value: float) -> String:
	if absf(value) >= 1e6:
		return _abbreviate(value / 1e6) + "M"
	if absf(value) >= 1e3:
		return _abbreviate(value / 1e3) + "k"
	return String.num(value, 3 if absf(value) < 1.0 else 2).trim_suffix(".0")
