extends Node
## Each line that must get a warning says so. This one does not: Thread.new()

var generator := RandomNumberGenerator.new()


class Patient:
	extends TickAgent

	func _init() -> void:
		vector_size = 1
		discrete_branches = [2]

	func _observe(writer: ObservationWriter) -> void:
		writer.add_float(randf())

	func wait() -> void:
		await get_tree().process_frame

	func _begin_episode() -> void:
		add_reward(0.0)

		await wait()  # warned


func _ready() -> void:
	randomize()
	add_child(Patient.new())
	var sparks := GPUParticles2D.new()
	sparks.rotation = randf()  # warned
	add_child(sparks)
	var eye := Camera3D.new()
	eye.name = "Eye"
	eye.attributes = CameraAttributesPhysical.new()
	add_child(eye)
	var player := AudioStreamPlayer.new()
	player.name = "Chorus"
	player.stream = AudioStreamGenerator.new()
	player.finished.connect(queue_free)
	add_child(player)
	player.play()
	print("Thread.new() # in a string")
	print(Crypto.new().generate_random_bytes(1))  # tickbridge: ignore
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_OUT:  # warned
		print(Time.get_ticks_msec())
		print(Input.mouse_mode == Input.MOUSE_MODE_CAPTURED)
		print(DisplayServer.window_get_size())  # warned
		print(get_viewport().get_mouse_position())
		print(Thread.new())  # warned
		await RenderingServer.frame_post_draw  # warned


func _process(_delta: float) -> void:
	if TickBridge.get_parameter("faulty"):
		get_meta(&"nothing", 0).go()
