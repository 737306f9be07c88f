extends RefCounted
## Stands in for the mouse in rewritten scripts, so that headless and shown games see the same one.
##
## Whatever sends mouse events sets [member position] and [member velocity] too.

## In the root window's pixels, as in an [InputEventMouse]. While it is not finite, the real cursor
## counts.
static var position := Vector2.INF
## In pixels a second. It counts once [member position] does.
static var velocity := Vector2.ZERO
## What the game has asked for. The real cursor follows it, until [member position] is set.
static var mode: Input.MouseMode = Input.mouse_mode:
	set(value):
		mode = value
		var is_free := position.is_finite() and not is_in_hand
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if is_free else value
## A person's mouse is what sets [member position], so it follows [member mode] all the same.
static var is_in_hand := false

# Where the real cursor was on the screen as a shown game began, until a person moves it.
static var _untouched_at := Vector2.INF


## For a game in lockstep with a window. A headless game's cursor rests in the corner, and so does
## this one's: for good if nobody watches, and otherwise until a person moves it.
static func rest(is_shown: bool) -> void:
	if is_shown:
		_untouched_at = DisplayServer.mouse_get_position()
	else:
		position = Vector2.ZERO


static func get_mouse_mode() -> Input.MouseMode:
	return mode


static func set_mouse_mode(value: Input.MouseMode) -> void:
	mode = value


static func mouse_get_mode() -> DisplayServer.MouseMode:
	return int(mode) as DisplayServer.MouseMode


static func mouse_set_mode(value: DisplayServer.MouseMode) -> void:
	mode = int(value) as Input.MouseMode


static func warp_mouse(to: Vector2) -> void:
	if position.is_finite() or DisplayServer.get_name() == "headless":
		position = to.floor()
	if is_in_hand or not (position.is_finite() or DisplayServer.get_name() == "headless"):
		Input.warp_mouse(to)


static func warp_mouse_in_pixels(to: Vector2i) -> void:
	warp_mouse(to)


## Follows a viewport's or a control's own `warp_mouse`, which is about to get [param to].
static func note_warp(to: Variant, node: Variant) -> Variant:
	var is_placed: bool = (node is Viewport or node is Control) and node.is_inside_tree()
	var is_followed := position.is_finite() or DisplayServer.get_name() == "headless"
	if is_placed and is_followed and (to is Vector2 or to is Vector2i):
		var to_root: Transform2D = _to_root(node.get_viewport() if node is Control else node)
		if node is Control:
			to_root *= (node as Control).get_global_transform_with_canvas()
		if to_root.is_finite():
			position = (to_root * Vector2(to)).floor()
	return to


static func get_last_mouse_velocity() -> Vector2:
	return velocity if position.is_finite() else Input.get_last_mouse_velocity()


static func get_last_mouse_screen_velocity() -> Vector2:
	return velocity if position.is_finite() else Input.get_last_mouse_screen_velocity()


## On the screen, so that the window's position taken from it gives [member position].
static func mouse_get_position() -> Vector2i:
	if _pointer().is_finite():
		return Vector2i(_pointer()) + DisplayServer.window_get_position()
	return (
		Vector2i.ZERO
		if DisplayServer.get_name() == "headless"
		else DisplayServer.mouse_get_position()
	)


static func mouse_get_button_state() -> int:
	if position.is_finite() or DisplayServer.get_name() == "headless":
		return Input.get_mouse_button_mask()
	return DisplayServer.mouse_get_button_state()


# The three below get what Godot has answered, and whom the game asked.
static func in_viewport(real: Vector2, viewport: Variant) -> Vector2:
	return _locate(viewport, real) if _pointer().is_finite() and viewport is Viewport else real


static func in_canvas(real: Vector2, item: Variant) -> Vector2:
	if (position == Vector2.INF and _untouched_at == Vector2.INF) or not _is_driven(item):
		return real
	var node: CanvasItem = item
	var viewport := node.get_viewport()
	var point := _locate(viewport, viewport.get_mouse_position())
	return node.get_canvas_transform().affine_inverse() * point


static func in_item(real: Vector2, item: Variant) -> Vector2:
	if not _is_driven(item):
		return real
	return (item as CanvasItem).get_global_transform().affine_inverse() * in_canvas(real, item)


# Not finite where Godot's own answer stands.
static func _pointer() -> Vector2:
	if position.is_finite() or not _untouched_at.is_finite():
		return position
	if _untouched_at == Vector2(DisplayServer.mouse_get_position()):
		return Vector2.ZERO
	_untouched_at = Vector2.INF
	return position


static func _is_driven(item: Variant) -> bool:
	return _pointer().is_finite() and item is CanvasItem and (item as CanvasItem).is_inside_tree()


# A viewport that no container or window shows knows only the events that the game pushes into it,
# which is the same in every view.
static func _locate(viewport: Viewport, pushed: Vector2) -> Vector2:
	var to_root := _to_root(viewport)
	var is_shown := to_root.is_finite() and to_root.determinant() != 0.0
	return to_root.affine_inverse() * _pointer() if is_shown else pushed


# From a viewport's coordinates to the root window's pixels. Not finite if nothing shows it there.
static func _to_root(viewport: Viewport) -> Transform2D:
	var to_root := Transform2D.IDENTITY
	while viewport.is_inside_tree():
		to_root = viewport.get_final_transform() * to_root
		var parent := viewport.get_parent()
		if parent == null:
			return to_root
		if viewport is Window:
			var window := viewport as Window
			if not window.is_embedded():
				var corner := window.position - DisplayServer.window_get_position()
				return to_root.translated(corner)
			to_root = to_root.translated(window.position)
			viewport = parent.get_viewport()
			while not viewport.gui_embed_subwindows:
				viewport = viewport.get_parent().get_viewport()
		elif parent is SubViewportContainer:
			var container := parent as SubViewportContainer
			var shrink := container.stretch_shrink if container.stretch else 1
			to_root = (
				container.get_global_transform_with_canvas() * to_root.scaled(Vector2.ONE * shrink)
			)
			viewport = container.get_viewport()
		else:
			break
	return Transform2D(0.0, Vector2.INF)
