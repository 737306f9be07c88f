@tool
extends RichTextLabel
## Text from a game or a command. It is never read as markup, and places in the project are links.

const TickPlaces := preload("places.gd")
const TickWidgets := preload("widgets.gd")
const _MOST_LINES := 2000
const _LONGEST_LINE := 20000

var _lines := []  # each with its level, to be colored anew when the theme changes
var _has_text := false


func _init() -> void:
	selection_enabled = true
	context_menu_enabled = true
	focus_mode = FOCUS_CLICK
	size_flags_horizontal = SIZE_EXPAND_FILL
	size_flags_vertical = SIZE_EXPAND_FILL
	meta_clicked.connect(func(place: Array) -> void: TickPlaces.open_file(place[0], place[1]))
	theme_changed.connect(_write_again, CONNECT_DEFERRED)


func empty() -> void:
	_lines.clear()
	_write_again()


## The [param level] is "info", "heading", "warning", "error" or "success".
func add_line(line: String, level: String = "info") -> void:
	_lines.append([line.left(_LONGEST_LINE), level])
	_write(_lines[-1][0], level)
	if _lines.size() > 2 * _MOST_LINES:
		_lines = _lines.slice(-_MOST_LINES)
		_write_again()


func _write_again() -> void:
	clear()
	_has_text = false
	for line: Array in _lines:
		_write(line[0], line[1])


func _write(line: String, level: String) -> void:
	if _has_text:
		newline()
	_has_text = true
	if level == "heading":
		push_bold()
	elif level != "info":
		push_color(TickWidgets.color(level))
	var written := 0
	for found: RegExMatch in TickPlaces.find_all(line):
		add_text(line.substr(written, found.get_start() - written))
		push_meta([found.get_string("file"), found.get_string("line").to_int()])
		add_text(found.get_string())
		pop()
		written = found.get_end()
	add_text(line.substr(written))
	pop_all()
