extends Node
## What has happened, by topic, and on which tick. With no hub it is printed at the end.

const TICKS := 100
const LOG := "user://logs/godot.log"

var topics := {}
var first_random := randi()


func _ready() -> void:
	note("random", first_random)
	note("arguments", [OS.get_cmdline_args(), OS.get_cmdline_user_args()])
	TickBridge.add_command("has_log", func() -> bool: return FileAccess.file_exists(LOG))
	TickBridge.add_command("diary", func() -> String: return JSON.stringify(topics))


func _physics_process(_delta: float) -> void:
	note("real_usec", Time.get_ticks_usec())  # tickbridge: ignore
	if Engine.get_physics_frames() == TICKS and not TickBridge.is_hub_connected():
		print("diary ", JSON.stringify(topics))
		get_tree().quit()


func note(topic: String, what: Variant) -> void:
	if Engine.get_physics_frames() < TICKS:
		topics.get_or_add(topic, []).append([Engine.get_physics_frames(), what])
