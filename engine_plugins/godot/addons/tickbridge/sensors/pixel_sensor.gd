@tool
extends TickSensor
## What the camera and texture sensors share: an [code](h, w, c)[/code] image of values from 0 to 1.
##
## Extend it by its whole path. Create New Node leaves out a class whose base has a relative one.

const TickCapture := preload("capture.gd")
const TickChecks := preload("checks.gd")
const TickWarmUp := preload("warm_up.gd")

## Writes one channel, the mean of red, green and blue, in place of three.
@export var grayscale: bool = false
## UINT8 sends a quarter of the bytes.
@export var dtype: TickSensor.Dtype = TickSensor.Dtype.FLOAT32


func _get_configuration_warnings() -> PackedStringArray:
	var warnings := TickChecks.find_warnings(self, _find_errors())
	if ProjectSettings.get_setting("physics/common/physics_interpolation", false):
		warnings.append(TickCapture.INTERPOLATION_WARNING)
	return warnings


func _sensor_shape() -> PackedInt32Array:
	if not TickChecks.accept(self, _find_errors()):
		return []
	TickCapture.claim_display()
	return [_get_size().y, _get_size().x, 1 if grayscale else 3]


func _sensor_kind() -> TickSensor.Kind:
	return TickSensor.Kind.IMAGE


func _sensor_dtype() -> TickSensor.Dtype:
	return dtype


func _sensor_begin_episode() -> void:
	TickWarmUp.hold_agent_of(self)


func _sensor_prepare(sensors: Array) -> void:
	var viewports: Array[Viewport] = []
	for sensor: Node in sensors:
		var viewport: Viewport = sensor.call(&"_request_frame")
		if viewport != null:
			viewports.append(viewport)
	TickCapture.draw(self, viewports)


func _sensor_write(writer: ObservationWriter) -> void:
	# The hub has been told that there is no display, and takes no observation after that.
	var image := _read_frame() if TickCapture.has_display else null
	if image == null:
		return
	var format := image.get_format()
	if image.has_mipmaps() or (format != Image.FORMAT_RGBA8 and format != Image.FORMAT_RGB8):
		image = image.duplicate()  # Some textures hand out their own.
		image.decompress()
		image.clear_mipmaps()
		image.convert(Image.FORMAT_RGBA8)
	writer.add_image(image.get_data(), image.get_width(), image.get_height(), _is_bottom_up())


func _find_errors() -> PackedStringArray:
	return []


func _get_size() -> Vector2i:
	return Vector2i.ZERO


func _is_bottom_up() -> bool:
	return false


## Gets ready for a frame, and returns the viewport that must be drawn for it, if there is one.
func _request_frame() -> Viewport:
	return null


## Null after an error.
func _read_frame() -> Image:
	return null
