extends RefCounted
## Fills in text fields, and chooses from drop-downs, lists and tabs, with real input.

const TickAim := preload("aim.gd")
const TickClock := preload("clock.gd")
const TickControls := preload("controls.gd")
const TickFinder := preload("finder.gd")
const TickGestures := preload("gestures.gd")
const TickNames := preload("../input/names.gd")
const TickProblem := preload("problem.gd")
const _LEFT_CLICK := {"button": "left", "count": 1, "ticks": 1}

var _clock: TickClock
var _finder: TickFinder
var _gestures: TickGestures


func _init(clock: TickClock, finder: TickFinder, gestures: TickGestures) -> void:
	_clock = clock
	_finder = finder
	_gestures = gestures


func fill(step: Dictionary) -> Object:
	var spot := await _gestures.reach(step, TickAim.TickNeed.ENABLED)
	if spot is TickProblem:
		return spot
	var node := _gestures.reached
	var field: Node = node.call(&"get_line_edit") if node is SpinBox else node
	if field is not LineEdit and field is not TextEdit:
		return _refuse(node, "a LineEdit, a TextEdit or a SpinBox")
	var path := TickNames.path_of(node)
	var submits := node is SpinBox
	await _click_here()
	if not is_instance_valid(field) or not field.call(&"has_focus"):
		return TickProblem.new("%s did not take the focus when it was clicked" % path)
	if field.get(&"text"):
		await _press(&"ui_text_select_all")
		await _press(&"ui_text_backspace")
	return await _gestures.type({"text": step["text"] + ("\n" if submits else "")})


func select(step: Dictionary) -> Object:
	var node: Object = await _clock.until(step["timeout"], _find_chooser.bind(step))
	if node is TickProblem:
		return node
	var index: int = _find_option(node, step["option"])
	if node is ItemList or node is TabBar:
		return await _click_item(node, index, step)
	var menu: PopupMenu = node if node is PopupMenu else node.call(&"get_popup")
	if not menu.visible:
		var problem := await _gestures.click(step.merged(_LEFT_CLICK))
		if problem:
			return problem
	# A menu tells a click from a slip by the real clock, so the keyboard chooses.
	for _item: int in menu.item_count + 1 if is_instance_valid(menu) else 0:
		if is_instance_valid(menu) and menu.visible and menu.get_focused_item() == index:
			await _press(&"ui_accept")
			await _clock.after(TickGestures.UNTIL_SEEN)
			return null
		await _press(&"ui_down")
		await _clock.after(1)
	return TickProblem.new("the menu did not open, or the keys do not move through it")


func _find_chooser(is_last: bool, step: Dictionary) -> Object:
	var node := _finder.find_one(step["target"], is_last)
	if node is TickProblem:
		return node
	node = node.call(&"get_tab_bar") if node is TabContainer else node
	if not ["OptionButton", "MenuButton", "PopupMenu", "ItemList", "TabBar"].any(node.is_class):
		return _refuse(node, "a drop-down, a menu, an ItemList or tabs")
	var index: Variant = _find_option(node, step["option"])
	return index if index is TickProblem else node


func _click_item(list: Control, index: int, step: Dictionary) -> Object:
	await _clock.after(1)  # A list that has just appeared is not laid out yet.
	if not is_instance_valid(list) or not list.is_inside_tree():
		return TickProblem.new("it was removed before it could be clicked")
	var rect: Rect2
	if list is TabBar:
		list.call(&"ensure_tab_visible", index)
		rect = list.call(&"get_tab_rect", index)
	else:
		list.call(&"force_update_list_size")
		rect = list.call(&"get_item_rect", index)
		var bar: ScrollBar = list.call(&"get_v_scroll_bar")
		bar.value = clampf(bar.value, rect.end.y - bar.page, rect.position.y)
		rect.position.y -= bar.value
	var place := {
		"target": [{"by": "name", "name": str(list.get_path())}],
		"position": [rect.get_center().x, rect.get_center().y],
	}
	return await _gestures.click(place.merged(step).merged(_LEFT_CLICK))


func _click_here() -> void:
	await _gestures.press_for(TickControls.mouse_button("left"), 1)
	await _clock.after(1)


func _press(action: StringName) -> void:
	await _gestures.press_for(TickControls.action(action), 1)


# Its index, or a problem.
static func _find_option(chooser: Node, option: Variant) -> Variant:
	var list: Node = chooser.call(&"get_popup") if chooser is MenuButton else chooser
	var is_tabs := list is TabBar
	var texts := []
	for index: int in list.get(&"tab_count" if is_tabs else &"item_count"):
		texts.append(list.atr(list.call(&"get_tab_title" if is_tabs else &"get_item_text", index)))
	var found: int = option if option is int else texts.find(option)
	var path := TickNames.path_of(chooser)
	if found < 0 or found >= texts.size():
		var text := (
			"%s has no option %s among its %d" % [path, JSON.stringify(option), texts.size()]
		)
		return TickProblem.new(text).among(str(option), texts)
	if list.call(&"is_tab_disabled" if is_tabs else &"is_item_disabled", found):
		return TickProblem.new('the option "%s" of %s is disabled' % [texts[found], path])
	return found


static func _refuse(node: Node, wanted: String) -> Object:
	var text := "%s is a %s, and not %s" % [TickNames.path_of(node), node.get_class(), wanted]
	return TickProblem.new(text).final()
