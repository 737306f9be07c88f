extends RefCounted
## What a person can tell of a node: whether it shows, whether it is enabled, and what it says.

const _LEAST_ALPHA := 0.01


static func is_visible(node: Node) -> bool:
	var alpha := 1.0
	var is_first := true
	var inherits_alpha := true
	while node != null:
		var item := node as CanvasItem
		if item:
			if is_first and not item.is_visible_in_tree():
				return false
			alpha *= item.modulate.a if inherits_alpha else 1.0
			inherits_alpha = inherits_alpha and not item.top_level
			is_first = false
		elif node is Viewport:
			if node is Window:
				if not node.get(&"visible"):
					return false
				break  # A window shows even if its parent does not.
			is_first = true
			inherits_alpha = true
		elif is_first and (node is CanvasLayer or node.is_class("Node3D")):
			var is_layer := node is CanvasLayer
			if not (node.get(&"visible") if is_layer else node.call(&"is_visible_in_tree")):
				return false
			is_first = false
		else:
			inherits_alpha = is_first
		node = node.get_parent()
	return alpha >= _LEAST_ALPHA


## A label on a disabled button is disabled too.
static func is_enabled(node: Node) -> bool:
	if node is LineEdit or node is TextEdit or node is Slider or node is SpinBox:
		return node.get(&"editable")
	var button := node
	while button is Control and button is not BaseButton:
		button = button.get_parent()
	return button is not BaseButton or not button.get(&"disabled")


## In the game's language, and with each run of white space as one space.
static func own_text(node: Node) -> String:
	var text := ""
	if node is Label or node is Button or node is LinkButton or node.is_class("Label3D"):
		text = node.atr(node.get(&"text"))
	elif node is RichTextLabel:
		text = node.call(&"get_parsed_text")
	elif node is LineEdit or node is TextEdit:
		text = node.get(&"text")
	return squeeze(text) if text else ""


## Its own text, or with none, that of all that shows within it.
static func text_of(node: Node) -> String:
	var own := own_text(node)
	if own:
		return own
	var parts := PackedStringArray()
	for child: Node in node.find_children("*", "", true, false):
		var text := own_text(child)
		if text and (is_visible(child) or not is_visible(node)):
			parts.append(text)
	return " ".join(parts)


static func squeeze(text: String) -> String:
	return " ".join(text.replace("\n", " ").replace("\t", " ").replace("\r", " ").split(" ", false))
