extends RefCounted
## Finds the node that a person steers, by name or by what it looks like.

const Names := preload("names.gd")

# What speaks for a node. It takes more than one sign, and the best node must stand alone.
const _NAMED_PLAYER := 4
const _READS_INPUT := 3
const _HAS_CAMERA := 2
const _IS_BODY := 2
const _IS_AREA := 1
const _ENOUGH := 4
const _NOBODY := "none"
const _MOST_RIVALS := 20  # that are named

## A name, path, group or class, or "none". If it is empty, the player is guessed.
var wanted := ""
## The paths of the nodes that were equally likely, when the last search could not choose.
var rivals := PackedStringArray()

var _player: Node
var _arrivals: Array = []  # they are judged once their own scripts have set them up
var _scores := {}  # by the id of each node that could be the player
var _reads_input: Dictionary = {}  # by script
var _input_call := RegEx.create_from_string("\\bInput\\.|\\.is_action|\\.IsAction")


## The player, or null. Each node is judged once, so a game without a player pays little.
func find(tree: SceneTree) -> Node:
	if is_instance_valid(_player) and _player.is_inside_tree():
		return _player
	_player = null
	if wanted == _NOBODY:
		return null
	if not tree.node_added.is_connected(_note_arrival):
		tree.node_added.connect(_note_arrival)
		_arrivals.assign(Names.all_nodes(tree))
	var best := _best_nodes()
	rivals.clear()
	if best.size() == 1:
		_player = best[0]
		_scores.clear()
		tree.node_added.disconnect(_note_arrival)
	else:
		rivals = PackedStringArray(best.slice(0, _MOST_RIVALS).map(Names.path_of))
	return _player


## The paths of all that a person might mean.
func list_candidates(tree: SceneTree) -> PackedStringArray:
	var paths := PackedStringArray()
	for node: Node in Names.all_nodes(tree):
		if (node is Node2D or node is Node3D) and _score(node) >= _IS_BODY:
			paths.append(Names.path_of(node))
	return paths


## In 2D, z is 0.
static func place_of(node: Node) -> Vector3:
	if node is Node3D:
		return (node as Node3D).global_position
	var flat := (node as Node2D).global_position
	return Vector3(flat.x, flat.y, 0.0)


func _note_arrival(node: Node) -> void:
	if node is Node2D or node is Node3D:
		_arrivals.append(node)


func _best_nodes() -> Array[Node]:
	for node: Variant in _arrivals:
		if is_instance_valid(node) and node.is_inside_tree() and (node is Node2D or node is Node3D):
			if Names.matches(node, wanted) if wanted else _score(node) >= _ENOUGH:
				_scores[node.get_instance_id()] = _score(node)
	_arrivals.clear()
	var best: Array[Node] = []
	var best_score := 0
	for id: int in _scores.keys():
		var node := instance_from_id(id) as Node
		if node == null or not node.is_inside_tree():
			_scores.erase(id)
		elif _scores[id] > best_score:
			best = [node]
			best_score = _scores[id]
		elif _scores[id] == best_score:
			best.append(node)
	return best


func _score(node: Node) -> int:
	var score := 0
	if node.is_class("CharacterBody2D") or node.is_class("CharacterBody3D"):
		score = _IS_BODY
	elif node.is_class("RigidBody2D") or node.is_class("RigidBody3D"):
		score = _IS_BODY
	elif node.is_class("Area2D") or node.is_class("Area3D"):
		score = _IS_AREA
	var is_named := String(node.get_name()).to_lower().rstrip("0123456789_") in ["player", "hero"]
	if is_named or node.is_in_group(&"player") or Names.matches(node, "Player"):
		score += _NAMED_PLAYER
	if score == 0:
		return 0
	# State machines and controllers read the input in a child.
	if _reads(node) or node.get_children().any(_reads):
		score += _READS_INPUT
	if node.find_children("*", "Camera3D" if node is Node3D else "Camera2D", true, false):
		score += _HAS_CAMERA
	return score


func _reads(node: Node) -> bool:
	var script: Script = node.get_script()
	if script == null or script.resource_path.begins_with("res://addons/tickbridge/"):
		return false
	if not _reads_input.has(script):
		var base := script
		while base != null and _input_call.search(base.source_code) == null:
			base = base.get_base_script()
		_reads_input[script] = base != null
	return _reads_input[script]
