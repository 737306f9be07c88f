# meta-name: Input Agent
# meta-description: An input agent that also observes values of the game's own
# meta-default: true
extends TickInputAgent


func _init() -> void:
	vector_size = 1  # how many values _observe writes


# Write what the sensors do not show, such as health, as values between about -1 and 1.
func _observe(writer: ObservationWriter) -> void:
	writer.add_float(0.0)
