extends Node2D
## Has state in every place that a rebuilt scene would keep.

static var plays := 0

var _source := FileAccess.open("res://main.gd", FileAccess.READ)
var _log: FileAccess
var _body := RigidBody2D.new()
var _go := Semaphore.new()
var _early_thread := Thread.new()


func _ready() -> void:
	print("ready to play")
	TickBridge.report_warning("mind the gap")
	TickBridge.report_event("began", "early")
	FileAccess.open("user://count", FileAccess.WRITE).store_string("start")
	if "keeps_log" in OS.get_cmdline_user_args():
		_open_log()
	add_child(_body)
	_early_thread.start(_wait_for_go)
	TickBridge.add_command("play", _play)
	TickBridge.add_command("play_on", _play_on)
	TickBridge.add_command("open_log", _open_log)
	TickBridge.add_command("stall", func() -> void: OS.delay_msec(600_000))
	TickBridge.add_command("pid", OS.get_process_id)
	TickBridge.add_command("quit", get_tree().quit)
	TickBridge.add_command("crash", func() -> void: OS.kill(OS.get_process_id()))
	TickBridge.add_command("hang", func() -> void: OS.delay_msec.call_deferred(600_000))


func _open_log() -> void:
	_log = FileAccess.open("user://log", FileAccess.WRITE)


func _wait_for_go() -> int:
	_go.wait()
	return 7


func _play_on() -> Dictionary:
	var seen := _play()
	_early_thread.start(_wait_for_go)
	return seen


func _play() -> Dictionary:
	plays += 1
	var wallet: Gradient = get_node("/root/Purse").wallet
	wallet.add_point(0.5, Color.RED)
	Engine.set_meta(&"plays", Engine.get_meta(&"plays", 0) + 1)
	var saved := FileAccess.get_file_as_string("user://count") + " played"
	FileAccess.open("user://count", FileAccess.WRITE).store_string(saved)
	var had_slot := FileAccess.file_exists("user://slot")
	FileAccess.open("user://slot", FileAccess.WRITE)
	var done := []
	WorkerThreadPool.wait_for_task_completion(WorkerThreadPool.add_task(done.append.bind(1)))
	_go.post()
	return {
		"counts": [plays, wallet.get_point_count(), Engine.get_meta(&"plays")],
		"files": [saved, had_slot, _source.get_line()],
		"threads": [done, _early_thread.wait_to_finish()],
		"random": randi(),
		"fallen": _body.position.y,
	}
