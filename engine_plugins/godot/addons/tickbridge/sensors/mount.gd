@tool
extends RefCounted
## Where a spatial sensor sits: the node that carries it, and the body that it must not sense.
##
## Godot passes no transform through a plain [Node], which a [TickAgent] usually is. A sensor
## below one follows the nearest spatial node above it all the same.

## The collision object that the sensor ignores, with all that is below it. It may be null.
var body: Node

var _sensor: Node
var _carrier: Node


func _init(sensor: Node) -> void:
	_sensor = sensor
	var spatial := "Node2D" if sensor is Node2D else "Node3D"
	var last := sensor
	while last.get_parent() != null and last.get_parent().is_class(spatial):
		if last.get(&"top_level"):
			break
		last = last.get_parent()
	if not last.get(&"top_level"):
		_carrier = _find_above(last, spatial)
	body = sensor.get(&"body")
	if body == null:
		body = _find_above(sensor, "CollisionObject" + spatial.right(2))


func get_pose_2d() -> Transform2D:
	var pose := (_sensor as Node2D).global_transform
	return (_carrier as Node2D).global_transform * pose if _carrier else pose


func get_pose_3d() -> Transform3D:
	var pose := (_sensor as Node3D).global_transform
	return (_carrier as Node3D).global_transform * pose if _carrier else pose


func is_own(collider: Node) -> bool:
	return is_instance_valid(body) and (collider == body or body.is_ancestor_of(collider))


# A viewport or a canvas layer has coordinates of its own.
static func _find_above(node: Node, type: String) -> Node:
	var above := node.get_parent()
	while above != null and not (above is Viewport or above is CanvasLayer):
		if above.is_class(type):
			return above
		above = above.get_parent()
	return null
