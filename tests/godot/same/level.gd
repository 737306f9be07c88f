extends Node
## Does everything that a headless Godot does differently, and notes it in the diary.

const Crowd := preload("crowd.gd")

var walked := 0.0
var _has_path := false


class Walker:
	extends TickAgent

	func _init() -> void:
		vector_size = 2
		discrete_branches = [2]

	func _observe(writer: ObservationWriter) -> void:
		writer.add_floats([get_parent().walked, randf()])


func _ready() -> void:
	Diary.note("start", scene_file_path)
	Diary.note("screen", str(get_viewport().get_visible_rect()))
	var walker := Walker.new()
	add_child(walker)
	if TickBridge.get_parameter("camera"):
		var sensor := TickCameraSensor.new()
		sensor.camera = Camera2D.new()
		sensor.camera.enabled = false
		walker.add_child(sensor.camera)
		walker.add_child(sensor)
	add_child(Crowd.new())
	add_child(GPUParticles2D.new())
	for player: Node in [AudioStreamPlayer.new(), AudioStreamPlayer2D.new()]:
		_play(player, 1.0)
	_play(AudioStreamPlayer3D.new(), 2.0)
	if TickBridge.get_parameter("stall"):
		OS.delay_msec(700)  # which outlasts the sounds
	var region := NavigationRegion2D.new()
	region.navigation_polygon = NavigationPolygon.new()
	region.navigation_polygon.vertices = [Vector2(0, 0), Vector2(99, 0), Vector2(0, 99)]
	region.navigation_polygon.add_polygon([0, 1, 2])
	add_child(region)


func _process(delta: float) -> void:
	walked += delta


func _physics_process(_delta: float) -> void:
	var map := get_viewport().world_2d.navigation_map
	if not _has_path and NavigationServer2D.map_get_iteration_id(map) > 0:
		_has_path = (
			NavigationServer2D.map_get_path(map, Vector2.ONE, Vector2(9, 9), true).size() > 0
		)
		if _has_path:
			Diary.note("path", true)
	if Engine.get_physics_frames() == 30:
		add_child(GPUParticles3D.new())
	if Engine.get_physics_frames() == 90:
		_try_stretching()


func _play(player: Node, pitch: float) -> void:
	var silence := PackedByteArray()
	silence.resize(4040)  # 0.505 s
	player.stream = AudioStreamWAV.new()
	player.stream.mix_rate = 8000
	player.stream.data = silence
	player.pitch_scale = pitch
	player.finished.connect(Diary.note.bind("sounds", player.get_class()))
	add_child(player)
	player.play()


func _try_stretching() -> void:
	var window := get_window()
	for mode: int in 3:
		for aspect: int in 5:
			for stretch: int in 2:
				window.content_scale_mode = mode as Window.ContentScaleMode
				window.content_scale_aspect = aspect as Window.ContentScaleAspect
				window.content_scale_stretch = stretch as Window.ContentScaleStretch
				Diary.note("screen", [str(window.get_visible_rect()), str(window.size)])
	window.content_scale_mode = Window.CONTENT_SCALE_MODE_CANVAS_ITEMS
	window.content_scale_stretch = Window.CONTENT_SCALE_STRETCH_FRACTIONAL
