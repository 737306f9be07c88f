class_name ForageArena
extends Node2D
## One agent's world: food that grows back elsewhere, and hazards that bounce between the walls.

const HALF_SIZE: Vector2 = Vector2(150, 115)
const FOOD_COUNT: int = 7
const FOOD_RADIUS: float = 9.0
const HAZARD_COUNT: int = 2
const HAZARD_RADIUS: float = 13.0
## Nothing appears nearer than this to the agent.
const CLEARANCE: float = 70.0

## The physics and visibility layer of all that is in it, as a mask.
var layer: int = 1
var food: Array[Area2D] = []
var hazards: Array[Area2D] = []
var hazard_velocities: PackedVector2Array = []


func _ready() -> void:
	visibility_layer = layer
	($Walls as StaticBody2D).collision_layer = layer
	for index: int in FOOD_COUNT:
		food.append(_add_disc(&"food", FOOD_RADIUS))
	for index: int in HAZARD_COUNT:
		hazards.append(_add_disc(&"hazard", HAZARD_RADIUS))
	hazard_velocities.resize(HAZARD_COUNT)


func scatter(agent_at: Vector2) -> void:
	for disc: Area2D in food + hazards:
		relocate(disc, agent_at)
	var speed: float = TickBridge.get_parameter("hazard_speed", 30.0)
	for index: int in HAZARD_COUNT:
		hazard_velocities[index] = Vector2.from_angle(randf() * TAU) * speed


func relocate(disc: Area2D, agent_at: Vector2) -> void:
	var place: Vector2 = random_place()
	while place.distance_to(agent_at) < CLEARANCE:
		place = random_place()
	disc.position = place
	disc.reset_physics_interpolation()


func random_place() -> Vector2:
	return Vector2(randf_range(-1.0, 1.0), randf_range(-1.0, 1.0)) * (HALF_SIZE - Vector2(20, 20))


func move_hazards(delta: float) -> void:
	for index: int in HAZARD_COUNT:
		var place: Vector2 = hazards[index].position + hazard_velocities[index] * delta
		if absf(place.x) > HALF_SIZE.x - HAZARD_RADIUS:
			hazard_velocities[index].x *= -1.0
		if absf(place.y) > HALF_SIZE.y - HAZARD_RADIUS:
			hazard_velocities[index].y *= -1.0
		hazards[index].position = place


## The areas are there for the sensors. Touches go by distance, since overlaps are reported late.
func _add_disc(group: StringName, radius: float) -> Area2D:
	var circle: CircleShape2D = CircleShape2D.new()
	circle.radius = radius
	var collider: CollisionShape2D = CollisionShape2D.new()
	collider.shape = circle
	var disc: Area2D = Area2D.new()
	disc.collision_layer = layer
	disc.collision_mask = 0
	disc.monitoring = false
	disc.monitorable = false
	disc.add_to_group(group)
	disc.add_child(collider)
	add_child(disc)
	return disc
