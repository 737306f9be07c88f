extends RefCounted
## Tells whether the game holds the player still on purpose, as for a dialogue or at its end. It
## does if the screen shows anything that it did not show while the player moved.

const TickLooks := preload("../driver/looks.gd")
const _BETWEEN_MEMORIES := 20  # looks
const _BETWEEN_CHECKS := 3

var holds_player := true

var _signs: Array = []  # the nodes that say or show something
var _older := {}
var _newer := {}
var _moving := 0  # looks since a memory was taken
var _still := 0
var _number := RegEx.create_from_string("\\d+")


func follow(node: Node) -> void:
	var says := node is Label or node is RichTextLabel or node.is_class("Label3D")
	if says or node is BaseButton or node is TextureRect or node is ColorRect:
		_signs.append(node)


## A player who has yet to move may be waiting for the game to begin.
func meet() -> void:
	_older = {}
	_newer = {}
	holds_player = true


func look(player: Node, has_moved: bool) -> void:
	if has_moved:
		_still = 0
		_moving += 1
		holds_player = false
		# Two are kept, since a player may slide on after the game has shown its message.
		if _newer.is_empty() or _moving >= _BETWEEN_MEMORIES:
			_moving = 0
			var shown := _list_shown(player)
			_older = _newer if _newer else shown
			_newer = shown
		return
	_still += 1
	if _older and _still % _BETWEEN_CHECKS == 0:
		holds_player = not _older.has_all(_list_shown(player).keys())


func _list_shown(player: Node) -> Dictionary:
	var viewport := player.get_viewport()
	var camera: Node = viewport.get_camera_3d() if player is Node3D else viewport.get_camera_2d()
	var shown := {camera.get_instance_id() if camera else 0: true}
	var remaining := []
	for node: Variant in _signs:
		if is_instance_valid(node) and node.is_inside_tree():
			remaining.append(node)
			if node.is_visible_in_tree() and _is_on_screen(node) and TickLooks.is_visible(node):
				var words := _number.sub(str(node.get(&"text")), "", true)
				shown[node.get_instance_id() ^ words.hash()] = true
	_signs = remaining
	return shown


# A message may wait beside the screen, and slide in.
static func _is_on_screen(node: Node) -> bool:
	var control := node as Control
	if control == null:
		return true
	var rect := control.get_global_transform_with_canvas() * Rect2(Vector2.ZERO, control.size)
	return rect.intersects(control.get_viewport_rect(), true)
