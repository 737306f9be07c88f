# Generated from tick_grid_sensor.gd.jinja by scripts/write_godot_sensors.py.
@tool
@icon("res://addons/tickbridge/editor/icons/grid_sensor_2d.svg")
class_name TickGridSensor2D
extends Node2D
## A grid of cells centred on the node, with a channel for each detectable group.
##
## Row 0 is farthest ahead, which is up (-Y), and column 0 is on the left. An object is in every
## cell that its collision shapes overlap.

const TickChecks := preload("checks.gd")
const TickGridScan := preload("grid_scan_2d.gd")
const TickGridOverlay := preload("grid_overlay.gd")
const TickWarmUp := preload("warm_up.gd")

## What it tells apart: node groups, [code]class:NAME[/code], or [code]layer:NAME[/code] with a
## physics layer's name or number. A collider that matches several counts as the first.
@export var detectable_groups := PackedStringArray():
	set(value):
		detectable_groups = value
		_on_changed()
## How many cells it has from left to right, and from front to rear.
@export var cells: Vector2i = Vector2i(9, 9):
	set(value):
		cells = value
		_on_changed()
## A cell's width and depth. The node's scale does not change them.
@export var cell_size: Vector2 = Vector2(32, 32):
	set(value):
		cell_size = value
		_on_changed()
## Whether ahead is the node's own. If not, it is the world's.
@export var turns_with_agent: bool = true:
	set(value):
		turns_with_agent = value
		_on_changed()
## What a cell holds.
@export var encoding: TickSensor.GridEncoding = TickSensor.GridEncoding.ONE_HOT:
	set(value):
		encoding = value
		_on_changed()
## Which way the rows and columns run.
@export var axes: TickSensor.GridAxes = TickSensor.GridAxes.AHEAD_IS_UP:
	set(value):
		axes = value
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

var _scan: TickGridScan
var _overlay: Node


func _notification(what: int) -> void:
	if what == NOTIFICATION_POST_ENTER_TREE:
		_on_changed()


func _get_configuration_warnings() -> PackedStringArray:
	return TickChecks.find_physics_warnings(self, _find_errors())


func _sensor_shape() -> PackedInt32Array:
	return TickGridScan.get_shape(self)


func _sensor_kind() -> TickSensor.Kind:
	return TickSensor.Kind.GRID


func _sensor_labels() -> PackedStringArray:
	return detectable_groups


func _sensor_begin_episode() -> void:
	TickWarmUp.hold_agent_of(self)


func _sensor_write(writer: ObservationWriter) -> void:
	if is_inside_tree():
		_get_scan().write(writer)


func _find_errors() -> PackedStringArray:
	return TickGridScan.find_errors(self)


func _get_scan() -> TickGridScan:
	if _scan == null:
		_scan = TickGridScan.new(self)
	return _scan


func _on_changed() -> void:
	_scan = null
	if is_inside_tree():
		_overlay = TickGridOverlay.fit(self, _overlay, TickGridOverlay)
		update_configuration_warnings()
