@tool
extends RefCounted
## Finds the nodes that a person means by a name, a path, a group or a class.


## A name or a path may have the wildcards * and ?. A class is one of Godot's, a script's
## `class_name`, or a scene of which the node is an instance: "Coin" also means coin.tscn.
static func matches(node: Node, wanted: String) -> bool:
	if String(node.get_name()).match(wanted) or node.is_in_group(wanted) or node.is_class(wanted):
		return true
	if "/" in wanted:
		var parts := wanted.split("/", false)
		var own_parts := str(node.get_path()).split("/", false)
		var ending := own_parts.slice(maxi(own_parts.size() - parts.size(), 0))
		return "/".join(ending).match("/".join(parts))
	var file := node.get_scene_file_path()
	if file and file.get_file().get_basename().to_pascal_case() == wanted:
		return true
	var script: Script = node.get_script()
	while script != null and script.get_global_name() != wanted:
		script = script.get_base_script()
	return script != null


## The nodes that [method matches] accepts, in tree order.
static func find_all(tree: SceneTree, wanted: String) -> Array[Node]:
	var is_path := "/" in wanted
	var last_name := wanted.trim_suffix("/").get_file() if is_path else "*"
	var found: Array[Node] = []
	if last_name:
		for node: Node in tree.root.find_children(last_name, "", true, false):
			if matches(node, wanted):
				found.append(node)
	return found


## Every node of the game, in tree order.
static func all_nodes(tree: SceneTree) -> Array[Node]:
	return tree.root.find_children("*", "", true, false)


## The path from the current scene's root, as the editor shows it.
static func path_of(node: Node) -> String:
	var scene := node.get_tree().current_scene
	if scene != null and scene.is_ancestor_of(node):
		return str(scene.get_path_to(node))
	return str(node.get_path()).trim_prefix("/root/")


## Whether a name or a text, such as "StartButton", "start_game" or "Start!", has one of the
## phrases as whole words. Trimmed export templates have no RegEx.
static func has_words(text: String, phrases: String) -> bool:
	var words := " %s " % text.to_snake_case()
	for separator: String in "_-!?.:>\n":
		words = words.replace(separator, " ")
	for phrase: String in phrases.split(","):
		if " %s " % phrase in words:
			return true
	return false
