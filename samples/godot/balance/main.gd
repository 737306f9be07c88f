extends Node3D
## Lays out the boards. All that is only there to be seen stays out of a headless run.

const STATION: PackedScene = preload("res://station.tscn")

@export_range(1, 32) var columns: int = 4
@export_range(1, 32) var rows: int = 4
@export var spacing: float = 9.0


func _ready() -> void:
	var agents: Array[BalanceAgent] = []
	var corner: Vector3 = Vector3(1 - columns, 0, 1 - rows) * spacing / 2.0
	for row: int in rows:
		for column: int in columns:
			var station: Node3D = STATION.instantiate()
			station.position = corner + Vector3(column, 0, row) * spacing
			add_child(station, true)
			agents.append(station.get_node("Agent") as BalanceAgent)

	if DisplayServer.get_name() != "headless":
		var view: BalanceView = (load("res://view/view.tscn") as PackedScene).instantiate()
		add_child(view)
		view.watch(agents)
