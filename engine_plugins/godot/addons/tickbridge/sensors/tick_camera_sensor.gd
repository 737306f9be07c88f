@tool
@icon("res://addons/tickbridge/editor/icons/camera_sensor.svg")
class_name TickCameraSensor
extends "res://addons/tickbridge/sensors/pixel_sensor.gd"
## What a [Camera2D] or a [Camera3D] sees at the moment of the decision, with row 0 at the top.
##
## The camera need not be current or enabled. It draws into a viewport of the sensor's own, and
## only when the agent observes.

const _MAX_SIDE := 4096

## A [Camera2D] or a [Camera3D].
@export var camera: Node:
	set(value):
		camera = value
		update_configuration_warnings()
## The image's width. A [Camera2D] sees this many pixels of the world, divided by its zoom.
@export_range(1, 512, 1, "or_greater", "suffix:px") var width: int = 84:
	set(value):
		width = value
		update_configuration_warnings()
## The image's height.
@export_range(1, 512, 1, "or_greater", "suffix:px") var height: int = 84:
	set(value):
		height = value
		update_configuration_warnings()
## The visibility layers that a [Camera2D] sees. A [Camera3D] has its own mask.
@export_flags_2d_render var canvas_cull_mask: int = 0xFFFFFFFF

var _viewport: SubViewport
var _is_looking := false


## The latest frame, to show in the game.
func get_texture() -> Texture2D:
	return _get_viewport().get_texture()


func _sensor_settings() -> Dictionary:
	var settings := {}
	if is_instance_valid(camera):
		for property: String in ["zoom", "projection", "fov", "size", "far", "cull_mask"]:
			settings["camera_" + property] = camera.get(property)
	return settings


func _find_errors() -> PackedStringArray:
	var errors := TickChecks.find_not_positive(self, [&"width", &"height"])
	if maxi(width, height) > _MAX_SIDE:
		errors.append("The image is over %d pixels a side. Make it smaller." % _MAX_SIDE)
	if not is_instance_valid(camera) or not (camera is Camera2D or camera is Camera3D):
		errors.append("`camera` is not a Camera2D or a Camera3D. Choose one.")
	return errors


func _get_size() -> Vector2i:
	return Vector2i(width, height)


func _request_frame() -> Viewport:
	_is_looking = is_instance_valid(camera) and camera.is_inside_tree() and is_inside_tree()
	if not _is_looking:
		return null
	var viewport := _get_viewport()
	if camera is Camera3D:
		_look_through_3d(camera as Camera3D)
	else:
		_look_through_2d(camera as Camera2D)
	return viewport


func _read_frame() -> Image:
	if _is_looking:
		return _viewport.get_texture().get_image()
	TickChecks.report_error(self, "Its camera is gone from the tree. Give it another.")
	return null


func _get_viewport() -> SubViewport:
	if _viewport == null:
		_viewport = SubViewport.new()
		_viewport.size = _get_size()
		_viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
		_viewport.gui_disable_input = true
		add_child(_viewport, false, Node.INTERNAL_MODE_BACK)
	return _viewport


func _look_through_3d(eye: Camera3D) -> void:
	if _viewport.world_3d != eye.get_world_3d():
		_viewport.world_3d = eye.get_world_3d()
	RenderingServer.viewport_attach_camera(_viewport.get_viewport_rid(), eye.get_camera_rid())


# A Camera2D serves one viewport, and follows its node once a frame, so its view is worked out here.
func _look_through_2d(eye: Camera2D) -> void:
	if _viewport.world_2d != eye.get_world_2d():
		_viewport.world_2d = eye.get_world_2d()
		_viewport.disable_3d = true
		var filter := eye.get_viewport().canvas_item_default_texture_filter
		_viewport.canvas_item_default_texture_filter = filter
	var angle := 0.0 if eye.ignore_rotation else eye.global_rotation
	var view := Transform2D(angle, Vector2.ONE / eye.zoom, 0.0, eye.global_position + eye.offset)
	if eye.anchor_mode == Camera2D.ANCHOR_MODE_DRAG_CENTER:
		view = view.translated_local(Vector2(_viewport.size) / -2.0)
	_viewport.canvas_transform = view.affine_inverse()
	_viewport.canvas_cull_mask = canvas_cull_mask
