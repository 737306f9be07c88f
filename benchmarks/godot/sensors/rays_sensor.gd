extends "rays_world.gd"
## Gives each eye an agent with a ray sensor.

const Turner: GDScript = preload("turner.gd")


func _ready() -> void:
	for eye: Node2D in _eyes:
		var sensor: TickRaySensor2D = TickRaySensor2D.new()
		sensor.name = "rays"
		sensor.detectable_groups = GROUPS
		sensor.ray_count = RAY_COUNT
		sensor.max_degrees = MAX_DEGREES
		sensor.length = LENGTH
		sensor.order = TickSensor.RayOrder.RIGHT_TO_LEFT
		sensor.distances_only = distances_only
		eye.add_child(Turner.new())
		eye.get_child(0).add_child(sensor)
