# Generated from tick_ray_sensor.gd.jinja by scripts/write_godot_sensors.py.
@tool
@icon("res://addons/tickbridge/editor/icons/ray_sensor_2d.svg")
class_name TickRaySensor2D
extends Node2D
## A fan of rays or circle casts around the node's up (-Y) direction.
##
## For each ray it writes a one-hot of [member detectable_groups], 1 if it missed, and the fraction
## of its length at which it hit, which is 1 for a miss.

const TickRayFan := preload("ray_fan.gd")
const TickRayOverlay := preload("ray_overlay.gd")
const TickWarmUp := preload("warm_up.gd")

## What it tells apart: node groups, [code]class:NAME[/code], or [code]layer:NAME[/code] with a
## physics layer's name or number. A collider that matches several counts as the first.
@export var detectable_groups := PackedStringArray():
	set(value):
		detectable_groups = value
		_on_changed()
## How many rays it casts. With an odd number, one points straight ahead.
@export_range(1, 101, 1, "or_greater") var ray_count: int = 7:
	set(value):
		ray_count = value
		_on_changed()
## How far the fan reaches to each side.
@export_range(0, 180, 0.1, "degrees") var max_degrees: float = 70.0:
	set(value):
		max_degrees = value
		_on_changed()
## Each ray's length, which scales with the node.
@export_range(0, 1000, 0.01, "or_greater", "suffix:px") var length: float = 200.0:
	set(value):
		length = value
		_on_changed()
## Above 0, it casts a circle of this radius in place of each ray.
@export_range(0, 100, 0.01, "or_greater", "suffix:px") var radius: float = 0.0:
	set(value):
		radius = value
		_on_changed()
## Whether ahead is the node's own. If not, it is the world's.
@export var turns_with_agent: bool = true:
	set(value):
		turns_with_agent = value
		_on_changed()
## The order in which the rays are written.
@export var order: TickSensor.RayOrder = TickSensor.RayOrder.ALTERNATING:
	set(value):
		order = value
		_on_changed()
## Writes each ray's fraction alone.
@export var distances_only: bool = false:
	set(value):
		distances_only = value
		_on_changed()
## The physics layers that it senses.
@export_flags_2d_physics var collision_mask: int = 0xFFFFFFFF:
	set(value):
		collision_mask = value
		_on_changed()
## Whether it senses areas as well as bodies.
@export var collide_with_areas: bool = true:
	set(value):
		collide_with_areas = value
		_on_changed()
## The agent's own body, which is never sensed, nor is anything below it. If this is empty, it is
## the nearest collision object above the sensor.
@export var body: Node:
	set(value):
		body = value
		_on_changed()
## When it draws itself in the game. It does in the editor, unless this is NEVER.
@export var debug_draw: TickSensor.DebugDraw = TickSensor.DebugDraw.AUTO:
	set(value):
		debug_draw = value
		_on_changed()
## How many frames the observation holds, oldest first on the last axis.
@export_range(1, 16, 1, "or_greater") var stack: int = 1

var _fan: TickRayFan
var _overlay: Node


func _notification(what: int) -> void:
	if what == NOTIFICATION_POST_ENTER_TREE:
		_on_changed()


func _get_configuration_warnings() -> PackedStringArray:
	return TickRayFan.find_warnings(self)


func _sensor_shape() -> PackedInt32Array:
	return TickRayFan.get_shape(self)


func _sensor_kind() -> TickSensor.Kind:
	return TickSensor.Kind.RAYS


func _sensor_labels() -> PackedStringArray:
	return TickRayFan.get_labels(self)


func _sensor_begin_episode() -> void:
	TickWarmUp.hold_agent_of(self)


func _sensor_write(writer: ObservationWriter) -> void:
	if is_inside_tree():
		_get_fan().write_2d(writer)


func _find_errors() -> PackedStringArray:
	return TickRayFan.find_errors(self)


func _get_fan() -> TickRayFan:
	if _fan == null:
		_fan = TickRayFan.new(self)
	return _fan


func _on_changed() -> void:
	_fan = null
	if is_inside_tree():
		_overlay = TickRayOverlay.fit(self, _overlay, TickRayOverlay)
		update_configuration_warnings()
