@tool
extends RichTextLabel
## Text from a game or a command. It is never read as markup, and places in the project are links.

const TickPlaces := preload("places.gd")
const TickWidgets := preload("widgets.gd")
const _MOST_LINES := 2000
const _LONGEST_LINE := 20000


func _init() -> void:
	selection_enabled = true
	context_menu_enabled = true
	focus_mode = FOCUS_CLICK
	size_flags_horizontal = SIZE_EXPAND_FILL
	size_flags_vertical = SIZE_EXPAND_FILL
	meta_clicked.connect(func(place: Array) -> void: TickPlaces.open_file(place[0], place[1]))


func add_heading(line: String) -> void:
	push_bold()
	add_line(line)
	pop()


## The [param level] is "info", "warning", "error" or "success".
func add_line(line: String, level: String = "info") -> void:
	line = line.left(_LONGEST_LINE)
	if get_total_character_count() > 0:
		newline()
	if level != "info":
		push_color(TickWidgets.color(level))
	var written := 0
	for found: RegExMatch in TickPlaces.find_all(line):
		add_text(line.substr(written, found.get_start() - written))
		push_meta([found.get_string("file"), found.get_string("line").to_int()])
		add_text(found.get_string())
		pop()
		written = found.get_end()
	add_text(line.substr(written))
	if level != "info":
		pop()
	while get_paragraph_count() > _MOST_LINES and remove_paragraph(0):
		pass
