@tool
@icon("res://addons/tickbridge/editor/icons/motion_sensor.svg")
class_name TickMotionSensor
extends TickSensor
## Where the nearest [Node2D] or [Node3D] above it is, and how it moves, in the world's axes.
##
## It writes those of its four parts that are turned on, in the inspector's order. It measures the
## velocity between two observations, so it also works for a node that a script moves.

const TickChecks := preload("checks.gd")

## Positions, and velocities in a second, are divided by this. Make it about the level's width.
@export_range(0, 5000, 0.01, "or_greater") var extent: float = 1000.0:
	set(value):
		extent = value
		update_configuration_warnings()
## 2 values in 2D, and 3 in 3D.
@export var senses_position: bool = true
## 2 values in 2D, and 3 in 3D. They are 0 in an episode's first observation.
@export var senses_velocity: bool = true
## The node's own up (-Y) in 2D, or -Z in 3D.
@export var senses_facing: bool = false
## 1 value: whether a [CharacterBody2D] or [CharacterBody3D] is on the floor.
@export var senses_floor: bool = false

var _last_position := Vector3.ZERO
var _last_frame := -1


func _get_configuration_warnings() -> PackedStringArray:
	return TickChecks.find_warnings(self, _find_errors())


func _sensor_shape() -> PackedInt32Array:
	if not TickChecks.accept(self, _find_errors()):
		return []
	var vectors := int(senses_position) + int(senses_velocity) + int(senses_facing)
	return [vectors * (2 if _find_carrier() is Node2D else 3) + int(senses_floor)]


func _sensor_begin_episode() -> void:
	_last_frame = -1


func _sensor_write(writer: ObservationWriter) -> void:
	var carrier := _find_carrier()
	var is_2d := carrier is Node2D
	var pose: Transform3D
	if is_2d:
		var flat := (carrier as Node2D).global_transform
		pose.origin = Vector3(flat.origin.x, flat.origin.y, 0.0)
		pose.basis.z = Vector3(flat.y.x, flat.y.y, 0.0)
	else:
		pose = (carrier as Node3D).global_transform
	var frame := Engine.get_physics_frames()
	var velocity := Vector3.ZERO
	if _last_frame >= 0 and frame > _last_frame:
		var seconds := float(frame - _last_frame) / Engine.physics_ticks_per_second
		velocity = (pose.origin - _last_position) / seconds
	_last_position = pose.origin
	_last_frame = frame
	if senses_position:
		_add(writer, pose.origin / extent, is_2d)
	if senses_velocity:
		_add(writer, velocity / extent, is_2d)
	if senses_facing:
		_add(writer, -pose.basis.z.normalized(), is_2d)
	if senses_floor:
		writer.add_bool(carrier.call(&"is_on_floor"))


func _find_errors() -> PackedStringArray:
	var errors := TickChecks.find_not_positive(self, [&"extent"])
	var carrier := _find_carrier()
	if carrier == null:
		errors.append("There is no Node2D or Node3D above it. Move it below one.")
	elif senses_floor and not carrier.has_method(&"is_on_floor"):
		errors.append("%s is no CharacterBody. Turn `senses_floor` off." % carrier.name)
	if not (senses_position or senses_velocity or senses_facing or senses_floor):
		errors.append("It senses nothing. Turn one of its parts on.")
	return errors


func _find_carrier() -> Node:
	var above := get_parent()
	while above != null and not (above is Node2D or above is Node3D):
		above = above.get_parent()
	return above


static func _add(writer: ObservationWriter, vector: Vector3, is_2d: bool) -> void:
	if is_2d:
		writer.add_vector2(Vector2(vector.x, vector.y))
	else:
		writer.add_vector3(vector)
