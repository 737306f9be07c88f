# meta-name: Agent
# meta-description: An agent that observes, acts and earns rewards
# meta-default: true
extends TickAgent


func _init() -> void:
	vector_size = 2  # how many values _observe writes
	continuous_actions = 2
	max_steps = 500


# Put the agent and its part of the world back to the start.
func _begin_episode() -> void:
	pass


# Write what the agent needs to know, as values between about -1 and 1.
func _observe(writer: ObservationWriter) -> void:
	writer.add_vector2(Vector2.ZERO)


# Apply a decision. Call add_reward() when it goes well, and end_episode() when it is won or lost.
func _act(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	var direction := Vector2(continuous[0], continuous[1]).limit_length()
	add_reward(direction.x * 0.01)


# This decides while no policy does, so that you can try the game yourself.
func _heuristic(continuous: PackedFloat32Array, _discrete: PackedInt32Array) -> void:
	continuous[0] = Input.get_axis("ui_left", "ui_right")
	continuous[1] = Input.get_axis("ui_up", "ui_down")
