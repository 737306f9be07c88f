extends Control
## A menu of rooms. Most only look like a dead end or a leak. With the argument `buggy`, Options has
## a Back button that does nothing, and the menu leaves each help page outside the tree.

var lock := 0

var _is_buggy := "buggy" in OS.get_cmdline_user_args()
var _room := VBoxContainer.new()
var _pool := Node.new()
var _is_pooling := false


func _ready() -> void:
	add_child(_room)
	add_child(_pool)
	_show_menu()


func _physics_process(_delta: float) -> void:
	if _is_pooling and _pool.get_child_count() < 300 and Engine.get_physics_frames() % 10 == 0:
		_pool.add_child(Node2D.new())


func _show_menu() -> void:
	_is_pooling = false
	var rooms := {"Options": _show_options, "Help": _show_help, "Lock": _show_lock}
	_show(rooms.merged({"Film": _show_film, "Pool": _show_pool}))


func _show_options() -> void:
	_show({"Back": _shrug if _is_buggy else _show_menu})
	_room.add_child(CheckBox.new())


func _shrug() -> void:
	pass


func _show_help() -> void:
	var page := Label.new()
	_show({"Close": _show_menu})
	if not _is_buggy:
		_room.add_child(page)


func _show_lock() -> void:
	_show({"Turn": _turn_lock})


func _turn_lock() -> void:
	lock += 1
	if lock == 100_000:
		_show_menu()


func _show_film() -> void:
	_show({})
	get_tree().create_timer(90.0).timeout.connect(_show_menu)


func _show_pool() -> void:
	_is_pooling = true
	_show({"Leave": _show_menu})


func _show(buttons: Dictionary) -> void:
	for child: Node in _room.get_children():
		_room.remove_child(child)
		child.queue_free()
	for title: String in buttons:
		var button := Button.new()
		button.name = title
		button.text = title
		button.pressed.connect(buttons[title])
		_room.add_child(button)
