extends "cameras_world.gd"
## Gives each camera an agent with a camera sensor.

const Turner: GDScript = preload("turner.gd")


func _ready() -> void:
	for camera: Camera3D in _cameras:
		var sensor: TickCameraSensor = TickCameraSensor.new()
		sensor.name = "camera"
		sensor.camera = camera
		sensor.width = SIDE
		sensor.height = SIDE
		camera.add_child(Turner.new())
		camera.get_child(0).add_child(sensor)
