extends TickAgent
## Counts its ticks, observes the count, and shows it in whichever of these nodes it has.

## Drawn in the colour (count, 0, 0).
var panel: Node2D
## Moved to x = count % 8.
var mesh: Node3D
## Gets count % 4 entities for each observation.
var buffer: TickBufferSensor
var count := 0


func _ready() -> void:
	vector_size = 1
	continuous_actions = 1
	if panel:
		panel.draw.connect(_draw_panel)


func _physics_process(_delta: float) -> void:
	show_count(count + 1)


func show_count(value: int) -> void:
	count = value
	if panel:
		panel.queue_redraw()
	if mesh:
		mesh.position.x = count % 8


func _begin_episode() -> void:
	show_count(count + 3)


func _observe(writer: ObservationWriter) -> void:
	writer.add_int(count)
	for index: int in count % 4 if buffer else 0:
		buffer.append([count, index])


func _draw_panel() -> void:
	panel.draw_rect(Rect2(-99, -99, 198, 198), Color8(count % 256, 0, 0))
