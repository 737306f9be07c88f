extends RefCounted
## Describes a node as a person would in a test, in words that outlast a change of layout.

const TickFinder := preload("finder.gd")
const TickLooks := preload("looks.gd")
const _MOST_PARTS := 4  # of a path
const _LONGEST_TEXT := 60
const _MOST_TEXTS := 4


## A target that matches this node, and no other that shows.
static func target_of(node: Node, finder: TickFinder) -> Array:
	var candidates := _list_candidates(node)
	for target: Array in candidates:
		var rivals := finder.find(target)
		if rivals == [node] or rivals.filter(TickLooks.is_visible) == [node]:
			return target
	var alike := _list_alike(node)
	if TickLooks.is_visible(node) and not finder.find(alike).all(TickLooks.is_visible):
		alike.append({"by": "visible"})
	var index := finder.find(alike).find(node)
	return alike + [{"by": "index", "index": index}] if index >= 0 else [_by_name(node.get_path())]


# The best come first.
static func _list_candidates(node: Node) -> Array[Array]:
	var paths := _list_paths(node)
	var texts: Array[Array] = []
	var said := TickLooks.own_text(node)
	if node is BaseButton and said and said.length() <= _LONGEST_TEXT:
		texts.append([{"by": "text", "text": said, "exact": false}])
	var candidates := texts + paths if _is_named_after_class(node) else paths + texts
	var alike := _list_alike(node)
	candidates.append(alike)
	for text: String in _list_captions(node):
		candidates.append(alike + [{"by": "containing", "text": text}])
	return candidates


# Ever longer ends of its path, as far as somebody has chosen the names.
static func _list_paths(node: Node) -> Array[Array]:
	var paths: Array[Array] = []
	var path := ""
	while node.get_parent() and _has_own_name(node) and paths.size() < _MOST_PARTS:
		path = str(node.get_name()).path_join(path) if path else str(node.get_name())
		paths.append([_by_name(path)])
		node = node.get_parent()
	return paths


# Those of its kind, below the nearest node that has a name of its own.
static func _list_alike(node: Node) -> Array:
	var script: Script = node.get_script()
	var kind := node.get_scene_file_path().get_file().get_basename().to_pascal_case()
	if script and script.get_global_name():
		kind = script.get_global_name()
	elif kind.is_empty():
		kind = str(node.get_name()) if _has_own_name(node) else node.get_class()
	var holder := node.get_parent()
	while holder and not _has_own_name(holder):
		holder = holder.get_parent()
	var is_everywhere := holder == null or holder.get_parent() == null
	return [_by_name(kind)] if is_everywhere else [_by_name(holder.name), _by_name(kind)]


# What the labels on a card or a button say. Numbers change, so they come last.
static func _list_captions(node: Node) -> Array[String]:
	var words: Array[String] = []
	var numbers: Array[String] = []
	for part: Node in node.find_children("*", "", true, false):
		var text := TickLooks.own_text(part)
		if text and text.length() <= _LONGEST_TEXT and TickLooks.is_visible(part):
			(numbers if text.is_valid_float() else words).append(text)
	return (words + numbers).slice(0, _MOST_TEXTS)


# Godot numbers the names that it makes up, and the numbers differ after any change.
static func _has_own_name(node: Node) -> bool:
	return not node.get_name().begins_with("@")


static func _is_named_after_class(node: Node) -> bool:
	return str(node.get_name()).rstrip("0123456789") == node.get_class()


static func _by_name(name: Variant) -> Dictionary:
	return {"by": "name", "name": str(name)}
