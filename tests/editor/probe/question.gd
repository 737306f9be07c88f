@tool
extends RefCounted
## What a test's questions can call.

const TOOLS := "res://addons/tickbridge/editor/"


func root() -> Node:
	return EditorInterface.get_edited_scene_root()


func everything(type: String, below: Node = null) -> Array[Node]:
	var top := below if below else EditorInterface.get_base_control().get_tree().root
	return top.find_children("*", type, true, false)


func panel() -> Control:
	return (
		EditorInterface
		. get_base_control()
		. find_children("tickbridge", "MarginContainer", true, false)[0]
	)


## Between the stages of its start, the editor is idle for a frame or two.
func has_started() -> bool:
	EditorInterface.set_main_screen_editor("2D")  # which is far cheaper to draw
	var dialog: Node = everything("ProgressDialog")[0]
	for frame: int in 15:
		await dialog.get_tree().process_frame
		if dialog.get(&"visible") or EditorInterface.get_resource_filesystem().is_scanning():
			return false
	return true


func is_shown(control: Control) -> bool:
	return control.is_visible_in_tree() and control.get_window().visible


## The last one, since dialogs come after what they cover.
func button(text: String) -> Button:
	var found: Button = null
	for each: Button in everything("Button"):
		if text in [each.text, each.tooltip_text] and is_shown(each) and not each.disabled:
			found = each
	return found


## The first row of any list whose text contains this.
func row(text: String, below: Node = null) -> TreeItem:
	for tree: Tree in everything("Tree", below):
		var item := tree.get_root() if is_shown(tree) else null
		while item != null:
			for column: int in tree.columns:
				if text in item.get_text(column):
					return item
			item = item.get_next_in_tree()
	return null


func scene_row(text: String) -> TreeItem:
	return row(text, everything("SceneTreeDock")[0])


## All that can be read below the node.
func text_of(below: Node) -> String:
	var texts := PackedStringArray()
	for control: Control in everything("Control", below):
		if is_shown(control) and control is RichTextLabel:
			texts.append(control.get_parsed_text())
		elif is_shown(control) and (control is Label or control is LineEdit):
			texts.append(control.text)
	return "\n".join(texts)


## Where to click on a button, a tab, a menu's item or a row that has this text; or null.
func locate(text: String) -> Variant:
	for menu: PopupMenu in everything("PopupMenu"):
		for index: int in menu.item_count if menu.visible else 0:
			if menu.get_item_text(index) == text:
				return {"menu": _pair(menu.position + menu.size / 2), "index": index}
	if button(text):
		return _place(button(text), Rect2(Vector2.ZERO, button(text).size))
	for bar: TabBar in everything("TabBar"):
		for index: int in bar.tab_count if is_shown(bar) else 0:
			if bar.get_tab_title(index) == text:
				return _place(bar, bar.get_tab_rect(index))
	var item := row(text, panel()) if row(text, panel()) else scene_row(text)
	if item == null:
		return null
	var area := item.get_tree().get_item_area_rect(item)
	return _place(item.get_tree(), area.grow_side(SIDE_RIGHT, -0.2 * area.size.x))  # past no button


## The index of the item under the pointer, in the menu that was opened last.
func hovered_item() -> int:
	var shown := everything("PopupMenu").filter(func(menu: PopupMenu) -> bool: return menu.visible)
	return shown[-1].get_focused_item()


func _place(control: Control, area: Rect2) -> Dictionary:
	var point := control.get_global_transform() * area.get_center()
	var window := control.get_window()
	return {
		"point": _pair(point + Vector2(window.position if window.is_embedded() else Vector2i()))
	}


func _pair(point: Vector2) -> Array:
	point += Vector2(DisplayServer.window_get_position())
	return [roundi(point.x), roundi(point.y)]
