extends RefCounted
## Finds the nodes that a target describes. A target is a list of filters, each of which works on
## what the one before has left.

const TickLooks := preload("looks.gd")
const TickMembers := preload("members.gd")
const TickNames := preload("../input/names.gd")
const TickProblem := preload("problem.gd")
const TickValues := preload("values.gd")
const _MOST_LISTED := 5

var _tree := Engine.get_main_loop() as SceneTree
# A wait asks in every tick, and most ticks leave the tree as it was.
var _by_name := {}
var _with_text: Array[Node] = []


func find(target: Array) -> Array[Node]:
	var nodes: Array[Node] = [_tree.root]
	for filter: Dictionary in target:
		match filter["by"]:
			"name":
				nodes = _below(nodes, _named(filter["name"]))
			"text":
				nodes = _saying(_below(nodes, _text_nodes()), filter["text"], filter["exact"])
			"containing":
				nodes = nodes.filter(_contains.bind(TickLooks.squeeze(filter["text"])))
			"property":
				nodes = nodes.filter(_has.bind(filter["property"], filter["value"]))
			"visible":
				nodes = nodes.filter(TickLooks.is_visible)
			"index":
				var index: int = filter["index"] + (nodes.size() if filter["index"] < 0 else 0)
				nodes = nodes.slice(index, index + 1) if index >= 0 else nodes.slice(0, 0)
	return nodes


## The only match, or the only one that shows, or else a problem.
func find_one(target: Array, explains: bool = true) -> Object:
	var nodes := find(target)
	if nodes.is_empty():
		return explain_none(target, explains)
	var shown := nodes if nodes.size() == 1 else nodes.filter(TickLooks.is_visible)
	return shown[0] if shown.size() == 1 else explain_many(shown if shown else nodes)


## Looking for close names takes long, so it is left out unless [param explains].
func explain_none(target: Array, explains: bool) -> TickProblem:
	var problem := TickProblem.new("nothing matches")
	if not explains:
		return problem
	var count := 1
	while not find(target.slice(0, count)).is_empty():
		count += 1
	var filter: Dictionary = target[count - 1]
	var before := find(target.slice(0, count - 1))
	match filter["by"]:
		"name":
			problem.text = 'no node matches "%s"' % filter["name"]
			problem.among(filter["name"], _names_in(before, filter["name"]))
		"text", "containing":
			var texts := {}
			for node: Node in _below(before, _text_nodes()):
				texts[TickLooks.own_text(node)] = true
			texts.erase("")
			problem.text = 'nothing says "%s"' % filter["text"]
			problem.among(filter["text"], texts.keys())
		"property":
			var found := before.map(TickMembers.read_plain.bind(filter["property"]))
			if found.all(TickValues.is_problem):
				return found[0]
			var values := found.filter(
				func(value: Variant) -> bool: return value is not TickProblem
			)
			problem.text = 'no match has that "%s"' % filter["property"]
			problem.among(
				str(filter["value"]), values.map(func(value: Variant) -> String: return str(value))
			)
		"visible":
			problem.text = "every match is hidden: " + list_paths(before)
		"index":
			problem.text = "the matches are only these: " + list_paths(before)
	if _tree.current_scene:
		problem.text += " in " + _tree.current_scene.get_scene_file_path()
	return problem


static func explain_many(nodes: Array) -> TickProblem:
	var text := "%d nodes match, and not one: %s. Choose with first, nth or a longer path"
	return TickProblem.new(text % [nodes.size(), list_paths(nodes)])


static func list_paths(nodes: Array) -> String:
	var paths := ", ".join(nodes.slice(0, _MOST_LISTED).map(TickNames.path_of))
	return (
		paths
		+ (" and %d more" % (nodes.size() - _MOST_LISTED) if nodes.size() > _MOST_LISTED else "")
	)


func _named(wanted: String) -> Array[Node]:
	if _tree.has_group(wanted):  # Groups change while the tree does not.
		_by_name.erase(wanted)
		return TickNames.find_all(_tree, wanted)
	if not _by_name.has(wanted):
		var found := TickNames.find_all(_tree, wanted)
		_by_name[wanted] = found.filter(_is_not_built_in) if "*" in wanted else found
		_forget_on_change()
	return _by_name[wanted]


func _text_nodes() -> Array[Node]:
	if _with_text.is_empty():
		for node: Node in TickNames.all_nodes(_tree):
			if node is Control or node.is_class("Label3D"):
				_with_text.append(node)
		_forget_on_change()
	return _with_text


func _forget_on_change() -> void:
	if not _tree.tree_changed.is_connected(_forget):
		_tree.tree_changed.connect(_forget, CONNECT_ONE_SHOT)


func _forget() -> void:
	_by_name = {}
	_with_text = []


func _below(parents: Array[Node], nodes: Array[Node]) -> Array[Node]:
	var found: Array[Node] = []
	for node: Node in nodes:
		for parent: Node in parents:
			if parent.is_ancestor_of(node):
				found.append(node)
				break
	return found


# Names, groups and classes; for a path, paths of as many parts.
func _names_in(parents: Array[Node], wanted: String) -> Array:
	var names := {}
	var parts := wanted.split("/", false).size()
	for node: Node in _below(parents, TickNames.all_nodes(_tree)):
		if parts > 1:
			names["/".join(str(node.get_path()).split("/", false).slice(-parts))] = true
			continue
		var script: Script = node.get_script()
		for known: String in (
			[node.get_name(), script.get_global_name() if script else &""] + node.get_groups()
		):
			if known and known[0] not in "@_":
				names[known] = true
	return names.keys()


# A whole text goes before a part of one, so that "Buy" is the button and not "Buy a card".
static func _saying(nodes: Array[Node], text: String, is_exact: bool) -> Array[Node]:
	var wanted := TickLooks.squeeze(text)
	var whole: Array[Node] = []
	var partly: Array[Node] = []
	for node: Node in nodes:
		var said := TickLooks.own_text(node)
		if said == wanted:
			whole.append(node)
		elif said.containsn(wanted):
			partly.append(node)
	return whole if is_exact or not whole.is_empty() else partly


static func _contains(node: Node, text: String) -> bool:
	return TickLooks.text_of(node).containsn(text)


static func _has(node: Node, property: String, value: Variant) -> bool:
	return TickValues.are_equal(TickMembers.read_plain(node, property), value, 0.0)


# Such as the bars of a ScrollContainer, which the editor does not show either.
static func _is_not_built_in(node: Node) -> bool:
	var parent := node.get_parent()
	return parent.get_child_count(true) == parent.get_child_count() or node in parent.get_children()
