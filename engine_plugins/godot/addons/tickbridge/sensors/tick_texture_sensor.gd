@tool
@icon("res://addons/tickbridge/editor/icons/texture_sensor.svg")
class_name TickTextureSensor
extends "res://addons/tickbridge/sensors/pixel_sensor.gd"
## The pixels of a texture, at its own size, with row 0 at the top.
##
## The viewport behind a [ViewportTexture] is drawn for each observation, so set its update mode to
## Disabled unless the game shows it too.

## Any texture. It may be replaced by another of the same size.
@export var texture: Texture2D:
	set(value):
		texture = value
		_source = null
		update_configuration_warnings()
## For a texture whose first row is the bottom of the picture.
@export var bottom_up: bool = false

var _source: Viewport


func _find_errors() -> PackedStringArray:
	if texture == null:
		return ["`texture` is empty. Choose one."]
	if _get_size().x < 1 or _get_size().y < 1:
		return ["`texture` has no pixels. Give it an image or a viewport."]
	return []


func _get_size() -> Vector2i:
	return Vector2i(texture.get_size())


func _is_bottom_up() -> bool:
	return bottom_up


func _request_frame() -> Viewport:
	if not is_instance_valid(_source):
		var inner := texture
		while inner is AtlasTexture:
			inner = (inner as AtlasTexture).atlas
		_source = _find_viewport(inner as ViewportTexture) if inner is ViewportTexture else null
	return _source


func _read_frame() -> Image:
	var image := texture.get_image() if texture else null
	if image == null:
		TickChecks.report_error(self, "`texture` gives no image. Choose one that has pixels.")
	return image


# A texture from the inspector has a path. One from Viewport.get_texture is that viewport's own.
static func _find_viewport(wanted: ViewportTexture) -> Viewport:
	if wanted.get_local_scene() != null and not wanted.viewport_path.is_empty():
		return wanted.get_local_scene().get_node_or_null(wanted.viewport_path) as Viewport
	var root := (Engine.get_main_loop() as SceneTree).root
	for viewport: Viewport in [root] + root.find_children("*", "Viewport", true, false):
		if viewport.get_texture() == wanted:
			return viewport
	return null
