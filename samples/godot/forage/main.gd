extends Node2D
## Lays out the arenas. All that is only there to be seen stays out of a headless run.
##
## The game argument `camera`, or the parameter of that name, gives each agent a camera in place
## of its other sensors.

const ARENA: PackedScene = preload("res://arena.tscn")
const SPACING: Vector2 = Vector2(316, 246)
const CORNER: Vector2 = Vector2(166, 180)

@export_range(1, 4) var columns: int = 4
@export_range(1, 4) var rows: int = 3


func _ready() -> void:
	var by_camera: bool = "camera" in OS.get_cmdline_user_args()
	by_camera = by_camera or TickBridge.get_parameter("camera") != 0.0
	var agents: Array[ForageAgent] = []
	for row: int in rows:
		for column: int in columns:
			var arena: ForageArena = ARENA.instantiate()
			arena.position = CORNER + Vector2(column, row) * SPACING
			# A layer for each arena, so that no sensor sees into the next one.
			arena.layer = 2 << agents.size()
			add_child(arena, true)
			var agent: ForageAgent = arena.get_node("Body/Agent")
			agent.choose_sensors(by_camera)
			agents.append(agent)

	if DisplayServer.get_name() != "headless":
		var view: ForageView = ForageView.new()
		add_child(view)
		view.watch(agents, by_camera)
