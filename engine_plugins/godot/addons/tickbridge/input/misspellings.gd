@tool
extends RefCounted
## Finds the signals, actions and groups that an agent names and that the game does not have.
##
## What is not in the tree may be spawned later, so a name is wrong only if the project's scripts
## and scenes lack it too. An exported game has no such text, and only its actions are checked.

const Names := preload("names.gd")
const TickProjectText := preload("../project_text.gd")
const _ADDS_TO_GROUP: Array[String] = ["add_to_group", "AddToGroup"]

static var _checked := {}  # in a game: what has been judged already, which is not said twice

var _found := PackedStringArray()
var _root: Node
var _nodes: Array[Node] = []


## A sentence for each mistake. [param known] has values that count in place of the agent's own.
static func find(agent: Node, sensors: Array[Node], known: Dictionary = {}) -> PackedStringArray:
	var search := new(agent)
	var read := func(property: String) -> Array:
		var value: Variant = known.get(property, agent.get(property))
		return value.keys() if value is Dictionary else value
	if agent.has_method(&"_choose_actions"):
		for action: String in read.call("actions"):
			search._check_action(action)
		for property: String in ["reward_signals", "end_signals"]:
			for source: String in read.call(property):
				search._check_source(source, property)
	for sensor: Node in sensors:
		if sensor.has_method(&"_find_errors") and &"detectable_groups" in sensor:
			for group: String in sensor.get(&"detectable_groups"):
				search._check_group(group, sensor)
	if not Engine.is_editor_hint():
		TickProjectText.forget()
	return search._found


static func _is_new(kind: String, word: String) -> bool:
	if Engine.is_editor_hint():
		return true
	var is_new := not _checked.has(kind + word)
	_checked[kind + word] = true
	return is_new


# The nearest that is one slip away, or two in a long word. Numbered names are no slips.
static func _find_similar(word: String, choices: PackedStringArray) -> String:
	var best := ""
	var least := 2 if word.length() < 7 else 3
	for choice: String in choices:
		var is_numbered := choice.rstrip("0123456789") == word.rstrip("0123456789")
		if is_numbered or absi(choice.length() - word.length()) >= least or word.length() < 3:
			continue
		var slips := _count_slips(word.to_lower(), choice.to_lower())
		if slips < least:
			least = slips
			best = choice
	return best


# The edit distance, with a swap of two neighbours as one.
static func _count_slips(a: String, b: String) -> int:
	var rows := [range(b.length() + 1)]
	for i: int in a.length():
		var row := [i + 1]
		for j: int in b.length():
			var slips: int = min(rows[i][j + 1] + 1, row[j] + 1, rows[i][j] + int(a[i] != b[j]))
			if i and j and a[i] == b[j - 1] and a[i - 1] == b[j]:
				slips = min(slips, rows[i - 1][j - 1] + 1)
			row.append(slips)
		rows.append(row)
	return rows[-1][-1]


static func _suggest(word: String, choices: PackedStringArray, otherwise: String) -> String:
	var similar := _find_similar(word, choices)
	return "Did you mean '%s'?" % similar if similar else otherwise


static func _list_quoted(text: String) -> PackedStringArray:
	var quoted := PackedStringArray()
	for line: String in text.split("\n", false):
		var pieces := line.split('"' if '"' in line else "'")
		for index: int in range(1, pieces.size(), 2):
			if "detectable_groups" not in line:
				quoted.append(pieces[index])
	return quoted


static func _list_settings(prefix: String) -> PackedStringArray:
	var names := PackedStringArray()
	for property: Dictionary in ProjectSettings.get_property_list():
		var setting: String = property["name"]
		if setting.begins_with(prefix):
			names.append(setting.trim_prefix(prefix))
	return names


func _init(agent: Node) -> void:
	_root = agent
	# In the editor, only the edited scene's root has no owner.
	while _root.get_parent() != null and (_root.owner != null or not Engine.is_editor_hint()):
		_root = _root.get_parent()


func _get_nodes() -> Array[Node]:
	if _nodes.is_empty():
		_nodes = _root.find_children("*", "", true, false)
		_nodes.append(_root)
	return _nodes


func _get_text() -> TickProjectText:
	return TickProjectText.read()


func _check_action(action: String) -> void:
	var actions := PackedStringArray()
	if not Engine.is_editor_hint():
		if InputMap.has_action(action):
			return
		actions = PackedStringArray(InputMap.get_actions())
	else:  # The editor has an InputMap of its own, and a script may add to the game's.
		actions = _list_settings("input/")
		var scripts := _get_text().scripts.values()
		if action in actions or TickProjectText.find_after(scripts, "InputMap.add_action", "("):
			return
	var own := Array(actions).filter(func(each: String) -> bool: return not each.begins_with("ui_"))
	var cure := _suggest(action, actions, "The game's are %s." % [own])
	_found.append("The Input Map has no action '%s'. %s" % [action, cure])


func _check_source(source: String, property: String) -> void:
	if not _is_new(property, source):
		return
	var problem := "It does not name a signal. Write NODE:signal, as in Player:hit."
	if source.get_slice_count(":") == 2:
		var wanted := source.get_slice(":", 0).strip_edges()
		problem = _judge_signal(wanted, source.get_slice(":", 1).strip_edges())
	if problem:
		_found.append("`%s` has '%s'. %s" % [property, source, problem])


func _judge_signal(wanted: String, signal_name: String) -> String:
	var last := wanted.trim_suffix("/").get_file()
	var signals := PackedStringArray()
	var is_named := false
	# Paths in the editor are not the game's.
	var sought := last if Engine.is_editor_hint() else wanted
	for node: Node in _get_nodes():
		if Names.matches(node, sought):
			if node.has_signal(signal_name):
				return ""
			is_named = is_named or node.name == last
			for entry: Dictionary in node.get_signal_list():
				signals.append(entry["name"])
	if not TickProjectText.is_readable() or _get_text().quotes(signal_name, "connect"):
		return ""  # A script may add it with add_user_signal.
	if signals.is_empty():
		for part: String in wanted.split("/", false):
			if not _may_appear(part):
				var cure := "Give a node's name, its path, a group or a class."
				cure = _suggest(part, _list_node_names(), cure)
				return "No node, group or class of the game is called '%s'. %s" % [part, cure]
	var declared := _list_declared_signals()
	if not is_named and (signal_name in declared or _is_engine_signal(signal_name)):
		return ""
	var advice := "Choose one from the Node dock's Signals."
	advice = _suggest(signal_name, signals if signals else declared, advice)
	return "%s has no signal '%s'. %s" % [wanted, signal_name, advice]


func _may_appear(wanted: String) -> bool:
	if wanted == "root" or ClassDB.class_exists(wanted) or _get_text().quotes(wanted):
		return true
	if _get_text().has_files_of("scn"):  # Their nodes' names cannot be read.
		return true
	for each: String in _list_node_names():
		if each.match(wanted):
			return true
	# Godot numbers the nodes that share a name, and scripts build such names as "Enemy%d".
	var stem := wanted.get_slice("*", 0).get_slice("?", 0).rstrip("0123456789_ ")
	if stem == wanted:
		return false
	var rests := TickProjectText.find_after(_get_text().scripts.values(), '"' + stem, '"')
	var is_a_name := func(rest: String) -> bool: return ":" not in rest
	return stem.is_empty() or stem in _list_node_names() or Array(rests).any(is_a_name)


func _list_node_names() -> PackedStringArray:
	var names := TickProjectText.find_after(_get_text().scenes.values(), '[node name="', '"')
	names += _list_settings("autoload/") + _list_groups()
	for node: Node in _get_nodes():
		names.append(node.name)
	for entry: Dictionary in ProjectSettings.get_global_class_list():
		names.append(entry["class"])
	for file: String in _get_text().files:
		if file.get_extension() in ["tscn", "scn", "glb", "gltf"]:
			names.append(file.get_file().get_basename().to_pascal_case())
	return names


func _list_declared_signals() -> PackedStringArray:
	var signals := PackedStringArray()
	var scripts := _get_text().scripts.values()
	for rest: String in TickProjectText.find_after(scripts, "signal ", "\n"):
		signals.append(rest.get_slice("(", 0).get_slice("#", 0).strip_edges())
	return signals + TickProjectText.find_after(scripts, "delegate void ", "EventHandler")


func _is_engine_signal(signal_name: String) -> bool:
	for type: String in ClassDB.get_class_list():
		if ClassDB.class_has_signal(type, signal_name):
			return true
	return false


func _check_group(group: String, sensor: Node) -> void:
	var is_group := not (group.is_empty() or group.get_slice(":", 0) in ["class", "layer"])
	if not (is_group and TickProjectText.is_readable() and _is_new("group", group)):
		return
	if not Engine.is_editor_hint() and sensor.get_tree().has_group(group):
		return
	var groups := _list_groups()
	if group in groups:
		return
	if _computes_groups():
		# Then only a near miss of a word that the game does spell out is surely a mistake.
		for script: String in _get_text().scripts.values():
			if _ADDS_TO_GROUP.any(script.contains):
				groups += _list_quoted(script)
		var similar := _find_similar(group, groups)
		var is_spelt := _get_text().quotes.bind("detectable_groups")
		if is_spelt.call(group) or not (similar and is_spelt.call(similar)):
			return
	var cure := "Add nodes to it, or declare it under Project Settings > Globals > Groups."
	if ClassDB.class_exists(group) or group in _list_node_names():
		cure = "For a class, write 'class:%s'. Otherwise put those nodes in a group." % group
	var text := "The sensor %s detects the group '%s', which nothing in the project is in. %s"
	_found.append(text % [sensor.name, group, _suggest(group, groups, cure)])


func _list_groups() -> PackedStringArray:
	var groups := _list_settings("global_group/")
	for node: Node in _get_nodes():
		groups += PackedStringArray(node.get_groups())
	var lists := TickProjectText.find_after(_get_text().scenes.values(), " groups=[", "]")
	for call: String in _ADDS_TO_GROUP:
		lists += TickProjectText.find_after(_get_text().scripts.values(), call, "\n")
	for list: String in lists:
		groups += _list_quoted(list)
	return groups


# Whether the game may have groups that cannot be read from its text.
func _computes_groups() -> bool:
	if _get_text().has_files_of("scn") or _get_text().has_files_of("gdextension"):
		return true
	for call: String in _ADDS_TO_GROUP:
		for rest: String in TickProjectText.find_after(_get_text().scripts.values(), call, ")"):
			var argument := rest.get_slice(",", 0).lstrip("(& ").strip_edges()
			var quote := argument.left(1)
			if quote not in ['"', "'"] or argument.find(quote, 1) != argument.length() - 1:
				return true
	return false
