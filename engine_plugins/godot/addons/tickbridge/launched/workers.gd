extends RefCounted
## Leaves a game that keeps to one core with one of Godot's worker threads.
##
## Physics wakes all of them twice a tick, and on one core they can only take turns. Their number is
## fixed before any addon loads, so all but one get a task that waits until the game ends.

var _release := Semaphore.new()
var _tasks := PackedInt64Array()


static func is_wanted() -> bool:
	return OS.get_name() == "Linux" and OS.get_environment("TICKBRIDGE_ONE_CORE") == "1"


func _init(bridge: Node) -> void:
	bridge.tree_entered.connect(_park)
	bridge.tree_exiting.connect(_unpark)  # Godot would wait for them for ever as it quits.


func _park() -> void:
	var count: int = ProjectSettings.get_setting_with_override("threading/worker_pool/max_threads")
	for _spare: int in range(1, OS.get_processor_count() if count < 0 else count):
		_tasks.append(WorkerThreadPool.add_task(_release.wait, true))


func _unpark() -> void:
	for _task: int in _tasks:
		_release.post()
	for task: int in _tasks:
		WorkerThreadPool.wait_for_task_completion(task)
	_tasks.clear()
